"""The evidence compiler: from a home's rows and rules to the checks that sensor_health.pl reads.

    rows, notices --scene/--> cues --suspects/--> checks

Both kernels carry their state from one call to the next, so a recording is fed in long stretches and a live home a
stamp at a time, to the same code. No check rests on a later row.
"""
