% What people do together in a lobby, from a video tracker's account of each of them.
% Nobody is declared: the tracked things, and their pairs, are found in the stream. Distances are in pixels.

% ---- The tracker

% It gives each thing one motion a frame, as an event or as an input fluent.
motion(walking, A, T)  :- happensAt(walking(A), T)  ; holdsAt(walking(A), T).
motion(running, A, T)  :- happensAt(running(A), T)  ; holdsAt(running(A), T).
motion(abrupt, A, T)   :- happensAt(abrupt(A), T)   ; holdsAt(abrupt(A), T).
motion(active, A, T)   :- happensAt(active(A), T)   ; holdsAt(active(A), T).     % moving on the spot
motion(inactive, A, T) :- happensAt(inactive(A), T) ; holdsAt(inactive(A), T).   % quite still

enters(A, T) :- happensAt(appear(A), T)    ; holdsAt(appearance(A)=appear, T).
leaves(A, T) :- happensAt(disappear(A), T) ; holdsAt(appearance(A)=disappear, T).

position(A, X, Y, T) :- holdsAt(coord(A)=(X, Y), T) ; holdsAt(coord(A, X, Y), T).

% ---- Geometry. Each pair comes once, with its names in order.

reach(company, 34).    % people further apart than this are not together
reach(talk, 25).       % near enough to begin talking
reach(blow, 24).       % near enough to hit
reach(drop, 30).       % near enough to have put something down
same_way(45).          % degrees by which the headings of companions may differ

distance(A, B, D, T) :-
    position(A, XA, YA, T), position(B, XB, YB, T), A @< B,
    D is sqrt((XA - XB) * (XA - XB) + (YA - YB) * (YA - YB)).

near(Reach, A, B, T)  :- distance(A, B, D, T), reach(Reach, Most), D =< Most.
apart(Reach, A, B, T) :- distance(A, B, D, T), reach(Reach, Most), D > Most.

aligned(A, B, T) :-
    holdsAt(orientation(A)=HeadingA, T), holdsAt(orientation(B)=HeadingB, T),
    same_way(Most), abs((HeadingA - HeadingB + 180) mod 360 - 180) =< Most.

% One and Other are the two of a pair, either way round.
either(A, B, A, B).
either(A, B, B, A).

both_stay(A, B, T) :- not leaves(A, T), not leaves(B, T).
agitated(A, T)     :- motion(running, A, T) ; motion(abrupt, A, T).
standing(A, T)     :- motion(active, A, T) ; motion(inactive, A, T).

% ---- person: a thing that has moved by itself

initiatedAt(person(A), T)  :- (motion(walking, A, T) ; motion(active, A, T) ; agitated(A, T)), not leaves(A, T).
terminatedAt(person(A), T) :- leaves(A, T).

% ---- moving: two people walk side by side

initiatedAt(moving(A, B), T) :-
    near(company, A, B, T), aligned(A, B, T),
    motion(walking, A, T), motion(walking, B, T), both_stay(A, B, T).

terminatedAt(moving(A, B), T) :- apart(company, A, B, T), either(A, B, One, _), motion(walking, One, T).
terminatedAt(moving(A, B), T) :- either(A, B, One, Other), motion(active, One, T), standing(Other, T).
terminatedAt(moving(A, B), T) :- either(A, B, One, _), (agitated(One, T) ; leaves(One, T)).

% ---- meeting: one stands by another, who is calm

initiatedAt(meeting(A, B), T) :-
    near(talk, A, B, T), either(A, B, One, Other),
    (motion(active, One, T) ; motion(inactive, One, T), holdsAt(person(One), T)),
    holdsAt(person(Other), T), not agitated(Other, T), both_stay(A, B, T).

terminatedAt(meeting(A, B), T) :- apart(company, A, B, T), either(A, B, One, _), motion(walking, One, T).
terminatedAt(meeting(A, B), T) :- either(A, B, One, _), (agitated(One, T) ; leaves(One, T)).

% ---- fighting: one moves abruptly within reach of another, who is not still

initiatedAt(fighting(A, B), T) :-
    near(blow, A, B, T), either(A, B, One, Other),
    motion(abrupt, One, T), holdsAt(person(Other), T), not motion(inactive, Other, T), both_stay(A, B, T).

terminatedAt(fighting(A, B), T) :-
    apart(blow, A, B, T), either(A, B, One, _), (motion(walking, One, T) ; motion(running, One, T)).
terminatedAt(fighting(A, B), T) :- either(A, B, One, _), leaves(One, T).

% ---- leaving_object: a still thing appears beside a person, and counts as left until it is gone

initiatedAt(leaving_object(Person, Thing), T) :-
    near(drop, A, B, T), either(A, B, Person, Thing),
    enters(Thing, T), motion(inactive, Thing, T), holdsAt(person(Person), T).

terminatedAt(leaving_object(_, Thing), T) :- leaves(Thing, T).

query(holdsAt(moving(A, B), T)).
query(holdsAt(meeting(A, B), T)).
query(holdsAt(fighting(A, B), T)).
query(holdsAt(leaving_object(Person, Thing), T)).
