"""From a program and a stream to one step, cut into independent parts."""
