initiatedAt(out_of_bed, T) :- happensAt(off(bed), T).
terminatedAt(out_of_bed, T) :- happensAt(on(bed), T).

holdsAt(wandering, T) :- heldFor(out_of_bed, 20 min, T), timeOfDay(23:00, 6:00, T).

query(holdsAt(wandering, T)).
