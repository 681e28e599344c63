% One patient's vital signs, from `ec vitals learn`. Edit any fact, and `ec vitals check` follows.
% Not a medical device.

vitals_model(1).
:- setting(regression/3), setting(repeats/2), setting(seen_range/2), setting(usual/2).

% companion(Signal, Companion, Pearson's r). Delete one, and the two no longer vouch for each other.
companion(hr, pulse, 0.996).
companion(hr, abpsys, -0.114).
companion(pulse, hr, 0.996).
companion(pulse, abpsys, -0.112).
companion(abpsys, abpmean, 0.984).
companion(abpsys, abpdias, 0.948).
companion(abpdias, abpmean, 0.985).
companion(abpdias, abpsys, 0.948).
companion(abpmean, abpdias, 0.985).
companion(abpmean, abpsys, 0.984).

% regression(Signal, Weights, tolerance(Below, Above)): the value to expect from good companions, and the
% fractions by which healthy readings fall below and above it. With no intercept, it holds at any level.
% The shorter ones stand in when a companion has no reading.
regression(hr, [1.0001*pulse], tolerance(0.050, 0.050)).
regression(pulse, [0.99978*hr], tolerance(0.050, 0.050)).
regression(abpsys, [-1.4795*abpdias, 2.5889*abpmean], tolerance(0.080, 0.080)).
regression(abpsys, [1.8022*abpdias], tolerance(0.080, 0.080)).
regression(abpsys, [1.4216*abpmean], tolerance(0.080, 0.080)).
regression(abpdias, [-0.36621*abpsys, 1.3096*abpmean], tolerance(0.080, 0.080)).
regression(abpdias, [0.55433*abpsys], tolerance(0.080, 0.080)).
regression(abpdias, [0.78895*abpmean], tolerance(0.080, 0.080)).
regression(abpmean, [0.33036*abpsys, 0.67216*abpdias], tolerance(0.080, 0.080)).
regression(abpmean, [0.70325*abpsys], tolerance(0.080, 0.080)).
regression(abpmean, [1.2672*abpdias], tolerance(0.080, 0.080)).

% repeats(Signal, Chance that a healthy reading equals the one before).
repeats(hr, 0.10).
repeats(pulse, 0.10).
repeats(abpsys, 0.10).
repeats(abpdias, 0.10).
repeats(abpmean, 0.10).

% seen_range(Signal, Low-High), with a margin. It stands in for a signal that has no normal_range.
seen_range(hr, 59.76-91.85).
seen_range(pulse, 59.67-91.63).
seen_range(abpsys, 101.8-152.8).
seen_range(abpdias, 57.6-83.49).
seen_range(abpmean, 72.18-106.3).

% --- For --method paper ---

% usual(Signal, Median) stands in for a missing companion.
usual(hr, 74.6).
usual(pulse, 74.6).
usual(abpsys, 127.15).
usual(abpdias, 70.3).
usual(abpmean, 89.3).

% paper_regression(Signal, Weights, Intercept), on the two most correlated companions.
paper_regression(hr, [0.99704*pulse, -0.0011845*abpsys], 0.38412).
paper_regression(pulse, [0.9954*hr, 0.00056019*abpsys], 0.26009).
paper_regression(abpsys, [2.5774*abpmean, -1.4693*abpdias], 0.29838).
paper_regression(abpdias, [1.2756*abpmean, -0.35513*abpsys], 1.6211).
paper_regression(abpmean, [0.67667*abpdias, 0.33046*abpsys], -0.32346).

% grown_on(Signal, a signal that its tree reads, the normal range at the time).
grown_on(hr, hr, 50-110).
grown_on(hr, pulse, 50-110).
grown_on(hr, abpsys, 90-180).
grown_on(pulse, pulse, 50-110).
grown_on(pulse, hr, 50-110).
grown_on(pulse, abpsys, 90-180).
grown_on(abpsys, abpsys, 90-180).
grown_on(abpsys, abpmean, 65-130).
grown_on(abpsys, abpdias, 45-110).
grown_on(abpdias, abpdias, 45-110).
grown_on(abpdias, abpmean, 65-130).
grown_on(abpdias, abpsys, 90-180).
grown_on(abpmean, abpmean, 65-130).
grown_on(abpmean, abpdias, 45-110).
grown_on(abpmean, abpsys, 90-180).

% The trees: a rule for each leaf with abnormal rows, weighted by their share.
abnormal(hr, T) :-
    happensAt(value(hr, X), T), X =< 109.7,
    happensAt(value(pulse, Y), T), Y =< 50.304,
    happensAt(value(abpsys, Z), T), Z =< 179.69.
abnormal(hr, T) :-
    happensAt(value(hr, X), T), X =< 109.7,
    happensAt(value(pulse, Y), T), Y =< 109.52, Y > 50.304,
    happensAt(value(abpsys, Z), T), Z =< 88.83.
abnormal(hr, T) :-
    happensAt(value(hr, X), T), X =< 48.63,
    happensAt(value(pulse, Y), T), Y =< 109.52, Y > 50.304,
    happensAt(value(abpsys, Z), T), Z =< 179.69, Z > 88.83.
abnormal(hr, T) :-
    happensAt(value(hr, X), T), X > 109.7,
    happensAt(value(pulse, Y), T), Y =< 109.52,
    happensAt(value(abpsys, Z), T), Z =< 179.69.
abnormal(hr, T) :-
    happensAt(value(hr, _), T),
    happensAt(value(pulse, Y), T), Y =< 109.52,
    happensAt(value(abpsys, Z), T), Z > 179.69.
abnormal(hr, T) :-
    happensAt(value(hr, _), T),
    happensAt(value(pulse, Y), T), Y > 109.52.
abnormal(pulse, T) :-
    happensAt(value(pulse, X), T), X =< 109.82,
    happensAt(value(hr, Y), T), Y =< 50.503,
    happensAt(value(abpsys, Z), T), Z =< 179.69.
abnormal(pulse, T) :-
    happensAt(value(pulse, X), T), X =< 109.82,
    happensAt(value(hr, Y), T), Y =< 109.5, Y > 50.503,
    happensAt(value(abpsys, Z), T), Z =< 88.83.
abnormal(pulse, T) :-
    happensAt(value(pulse, X), T), X =< 48.533,
    happensAt(value(hr, Y), T), Y =< 109.5, Y > 50.503,
    happensAt(value(abpsys, Z), T), Z =< 179.69, Z > 88.83.
abnormal(pulse, T) :-
    happensAt(value(pulse, X), T), X > 109.82,
    happensAt(value(hr, Y), T), Y =< 109.5,
    happensAt(value(abpsys, Z), T), Z =< 179.69.
abnormal(pulse, T) :-
    happensAt(value(pulse, _), T),
    happensAt(value(hr, Y), T), Y =< 109.5,
    happensAt(value(abpsys, Z), T), Z > 179.69.
abnormal(pulse, T) :-
    happensAt(value(pulse, _), T),
    happensAt(value(hr, Y), T), Y > 109.5.
abnormal(abpsys, T) :-
    happensAt(value(abpsys, X), T), X =< 179.77,
    happensAt(value(abpmean, Y), T), Y =< 64.939,
    happensAt(value(abpdias, Z), T), Z =< 110.
abnormal(abpsys, T) :-
    happensAt(value(abpsys, X), T), X =< 179.77,
    happensAt(value(abpmean, Y), T), Y =< 129.76, Y > 64.939,
    happensAt(value(abpdias, Z), T), Z =< 45.249.
abnormal(abpsys, T) :-
    happensAt(value(abpsys, X), T), X =< 87.956,
    happensAt(value(abpmean, Y), T), Y =< 129.76, Y > 64.939,
    happensAt(value(abpdias, Z), T), Z =< 110, Z > 45.249.
abnormal(abpsys, T) :-
    happensAt(value(abpsys, X), T), X =< 179.77,
    happensAt(value(abpmean, Y), T), Y =< 129.76,
    happensAt(value(abpdias, Z), T), Z > 110.
abnormal(abpsys, T) :-
    happensAt(value(abpsys, X), T), X > 179.77,
    happensAt(value(abpmean, Y), T), Y =< 129.76.
abnormal(abpsys, T) :-
    happensAt(value(abpsys, _), T),
    happensAt(value(abpmean, Y), T), Y > 129.76.
abnormal(abpdias, T) :-
    happensAt(value(abpdias, X), T), X =< 109.93,
    happensAt(value(abpmean, Y), T), Y =< 64.939,
    happensAt(value(abpsys, Z), T), Z =< 179.69.
abnormal(abpdias, T) :-
    happensAt(value(abpdias, X), T), X =< 109.93,
    happensAt(value(abpmean, Y), T), Y =< 129.76, Y > 64.939,
    happensAt(value(abpsys, Z), T), Z =< 88.83.
abnormal(abpdias, T) :-
    happensAt(value(abpdias, X), T), X =< 45.943,
    happensAt(value(abpmean, Y), T), Y =< 129.76, Y > 64.939,
    happensAt(value(abpsys, Z), T), Z =< 179.69, Z > 88.83.
abnormal(abpdias, T) :-
    happensAt(value(abpdias, X), T), X > 109.93,
    happensAt(value(abpmean, Y), T), Y =< 129.76,
    happensAt(value(abpsys, Z), T), Z =< 179.69.
abnormal(abpdias, T) :-
    happensAt(value(abpdias, _), T),
    happensAt(value(abpmean, Y), T), Y =< 129.76,
    happensAt(value(abpsys, Z), T), Z > 179.69.
abnormal(abpdias, T) :-
    happensAt(value(abpdias, _), T),
    happensAt(value(abpmean, Y), T), Y > 129.76.
abnormal(abpmean, T) :-
    happensAt(value(abpmean, X), T), X =< 127.82,
    happensAt(value(abpdias, Y), T), Y =< 44.461,
    happensAt(value(abpsys, Z), T), Z =< 179.69.
abnormal(abpmean, T) :-
    happensAt(value(abpmean, X), T), X =< 127.82,
    happensAt(value(abpdias, Y), T), Y =< 110.01, Y > 44.461,
    happensAt(value(abpsys, Z), T), Z =< 88.83.
abnormal(abpmean, T) :-
    happensAt(value(abpmean, X), T), X =< 62.455,
    happensAt(value(abpdias, Y), T), Y =< 110.01, Y > 44.461,
    happensAt(value(abpsys, Z), T), Z =< 179.69, Z > 88.83.
abnormal(abpmean, T) :-
    happensAt(value(abpmean, X), T), X =< 127.82,
    happensAt(value(abpdias, Y), T), Y > 110.01,
    happensAt(value(abpsys, Z), T), Z =< 179.69.
abnormal(abpmean, T) :-
    happensAt(value(abpmean, X), T), X > 127.82,
    happensAt(value(abpsys, Z), T), Z =< 179.69.
abnormal(abpmean, T) :-
    happensAt(value(abpmean, _), T),
    happensAt(value(abpsys, Z), T), Z > 179.69.
