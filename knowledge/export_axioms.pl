% The Event Calculus in plain ProbLog, for `ec export`. ec_before(S, T): step S comes just before step T.

ec_before(S, T) :- T > 0, S is T - 1.

holdsAt(F=V, T) :- ec_kept(F=V, T).

ec_kept(F=V, 0) :- initially(F=V).
ec_kept(F=V, T) :- ec_before(S, T), initiatedAt(F=V, S).
ec_kept(F=V, T) :- ec_before(S, T), ec_kept(F=V, S), \+ ec_stopped(F=V, S).

ec_stopped(F=V, T) :- terminatedAt(F=V, T).
ec_stopped(F=V, T) :- initiatedAt(F=Other, T), Other \= V.
ec_stopped(F=V, T) :- ec_timeout(F=V, T).

% The start and the end of a fluent.
ec_start(FV, T) :- U is T + 1, holdsAt(FV, U), \+ holdsAt(FV, T).
ec_end(FV, T) :- holdsAt(FV, T), U is T + 1, \+ holdsAt(FV, U).

% Durations. ec_since(FV, Timer, T, Time): before step T, this timer was last set going at Time.
ec_since(FV, _, 0, Time) :- holdsAt(FV, 0), ec_time(-1, Time).
ec_since(FV, Timer, T, Time) :- ec_before(S, T), ec_arms(FV, Timer, S), ec_time(S, Time).
ec_since(FV, Timer, T, Time) :- ec_before(S, T), ec_since(FV, Timer, S, Time), \+ ec_arms(FV, Timer, S).

ec_arms(FV, held, T) :- ec_start(FV, T).
ec_arms(FV, renewed(_), T) :- initiatedAt(FV, T).
ec_arms(FV, plain(D), T) :- initiatedAt(FV, T), (\+ ec_kept(FV, T); ec_due(FV, plain(D), D, T)).

ec_due(FV, Timer, D, T) :-
    ec_opens(T, Now), ec_second(Second), ec_since(FV, Timer, T, Time), Now =:= Time + round(D * Second).

ec_timeout(FV, T) :- ec_kept(FV, T), expires(FV, D), ec_due(FV, plain(D), D, T).
ec_timeout(FV, T) :- ec_kept(FV, T), expires(FV, D, renewed), ec_due(FV, renewed(D), D, T).

ec_held(FV, D, T) :-
    holdsAt(FV, T), ec_reached(T, Now), ec_second(Second), ec_since(FV, held, T, Time), Now >= Time + round(D * Second).
