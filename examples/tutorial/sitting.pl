initiatedAt(sitting, T) :- happensAt(kinect_sitting, T).
initiatedAt(sitting, T) :- happensAt(wwu_sitting, T).

0.8::happensAt(kinect_sitting, 10).
0.7::happensAt(wwu_sitting, 11).

query(holdsAt(sitting, T)).

% expect: holdsAt(sitting, 11) 0.8
% expect: holdsAt(sitting, 12) 0.94
