:- include('night.pl').

0.6::initiatedAt(needs_help, T) :- happensAt(start(wandering), T).
expires(needs_help, 4 h).

query(holdsAt(needs_help, T)).
