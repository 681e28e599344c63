% Is somebody in the room? It has one door, and one motion sensor.
%
%     ec intervals occupancy.pl room.csv

% occupied
% Motion nearly always means a person; the rest is sunlight, draughts and pets.
0.95::initiatedAt(occupied, T) :- happensAt(on(motion), T).
% When the door closes, its user has more often left than stayed. If they stayed, motion soon says so.
0.8::terminatedAt(occupied, T) :- happensAt(off(door), T).
% Nobody keeps still for this long.
expires(occupied, 3 h, renewed).

query(holdsAt(occupied, T)).

% expect: holdsAt(occupied, '2025-03-03 08:05') 0.95
% expect: holdsAt(occupied, '2025-03-03 08:45') 0.9975
% expect: holdsAt(occupied, '2025-03-03 09:30') 0.1995
% expect: holdsAt(occupied, '2025-03-03 12:00') 0
