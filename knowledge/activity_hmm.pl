% The hidden Markov model of Cook and Holder (2011). `ec activities learn --method hmm` adds hmm.pl with its weights.
%
% Time is the number of the event, from 0. The fluent `activity` is the hidden state, and emits(E, T) is its output.

% Each event of the log is what the activity emitted. One that training never saw says nothing.
evidence(emits(E, T), true) :- happensAt(E, T), known_event(E).

query(holdsAt(activity=A, T)).
