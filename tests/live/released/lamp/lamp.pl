0.9::initiatedAt(lamp, T) :- happensAt(on(switch), T).
terminatedAt(lamp, T) :- happensAt(off(switch), T).
expires(lamp, 1 h, renewed).
