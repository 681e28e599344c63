% Which activity follows which at a change, learned from 4,051 labelled events.
% You may edit it: the weights of one clause must not add up to more than 1.
% It runs together with the bundled activities.pl.

known_activity(eat).
known_activity(other).
known_activity(relax).
known_activity(toilet).

% The first activity.
0.25::initially(activity=eat);
0.25::initially(activity=other);
0.25::initially(activity=relax);
0.25::initially(activity=toilet).

% After eat.
0.75001::initiatedAt(activity=other, T);
0.08333::initiatedAt(activity=eat, T);
0.08333::initiatedAt(activity=relax, T);
0.08333::initiatedAt(activity=toilet, T) :-
    happensAt(change, T), holdsAt(activity=eat, T).

% After other.
0.48701::initiatedAt(activity=relax, T);
0.2658::initiatedAt(activity=toilet, T);
0.171::initiatedAt(activity=eat, T);
0.07619::initiatedAt(activity=other, T) :-
    happensAt(change, T), holdsAt(activity=other, T).

% After relax.
0.769::initiatedAt(activity=other, T);
0.077::initiatedAt(activity=eat, T);
0.077::initiatedAt(activity=relax, T);
0.077::initiatedAt(activity=toilet, T) :-
    happensAt(change, T), holdsAt(activity=relax, T).

% After toilet.
0.76219::initiatedAt(activity=other, T);
0.07927::initiatedAt(activity=eat, T);
0.07927::initiatedAt(activity=relax, T);
0.07927::initiatedAt(activity=toilet, T) :-
    happensAt(change, T), holdsAt(activity=toilet, T).
