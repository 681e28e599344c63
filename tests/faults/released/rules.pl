% Sensor rules, learned from Wed 01 Jan 07:05 to Wed 15 Jan 22:12. Edit or delete any line.
rules_format(1).

% follows(S, Trigger, Window, Met, Chances)  S fires within Window of the trigger, before or after. on(A): A fires.
%                                            off(A): A goes off after over a minute. then(A, B): B fires just after A.
% daily(S, From, To, Met, Days)              S fires between these times, on days when the home is active then.
% rate(S, Firings, Days, Active, Clock)      Its longest silence: in time during which others fired, and by the clock.
% duration(S, Spells, Longest)               The longest that it stayed on.
% company(S, Others, Window, Met, Stays, Worst)
%                                            One of the others fires as S starts to. Worst: the highest share of strays.
% mainstay(S, A)                             S often has no company but A, so its strays count only if A still works.
% busy(S, Runs, Longest)                     The longest that it kept firing without a break of 90 minutes.
% visit(S, Gap)                              Misses closer together than this count as one.
% trust(S, Rules, Rate)                      Factors on the weight of follows and daily, and on that of rate.

daily(bathroom, 10:00, 14:00, 5, 5).
daily(bathroom, 15:00, 17:00, 14, 14).
rate(bathroom, 59, 15, 60 min, 21.17 h).
duration(bathroom, 59, 5 min).
company(bathroom, [hall], 5 s, 37, 37, 0).
mainstay(bathroom, hall).
busy(bathroom, 59, 0 min).
visit(bathroom, 60 min).
trust(bathroom, 1, 1).

follows(fridge, on(kitchen), 30 s, 44, 44).
daily(fridge, 6:00, 8:00, 11, 11).
daily(fridge, 12:00, 14:00, 9, 9).
daily(fridge, 18:00, 20:00, 9, 9).
rate(fridge, 45, 15, 60 min, 4.67 h).
duration(fridge, 45, 5 min).
company(fridge, [kitchen], 5 s, 45, 45, 0).
mainstay(fridge, kitchen).
busy(fridge, 45, 0 min).
visit(fridge, 60 min).
trust(fridge, 1, 0.42).

follows(hall, on(bathroom), 30 s, 58, 58).
follows(hall, on(fridge), 30 s, 44, 44).
daily(hall, 6:00, 8:00, 10, 10).
daily(hall, 12:00, 14:00, 9, 9).
daily(hall, 18:00, 20:00, 10, 10).
rate(hall, 149, 15, 60 min, 60 min).
duration(hall, 149, 5 min).
company(hall, [bathroom, kitchen], 15 s, 27, 46, 0.5).
mainstay(hall, bathroom).
busy(hall, 90, 30 min).
visit(hall, 60 min).
trust(hall, 1, 1).

follows(kitchen, on(fridge), 30 s, 44, 44).
daily(kitchen, 6:00, 8:00, 9, 9).
daily(kitchen, 12:00, 14:00, 9, 9).
daily(kitchen, 18:00, 20:00, 9, 9).
rate(kitchen, 45, 15, 60 min, 4.67 h).
duration(kitchen, 90, 5 min).
company(kitchen, [hall, fridge], 5 s, 37, 37, 0).
mainstay(kitchen, hall).
busy(kitchen, 45, 5 min).
visit(kitchen, 38 s).
trust(kitchen, 1, 0.42).

% ---- The sensors: name, kind, room and object. --home takes the place of these.
installed(hall, motion, hall, none).
installed(kitchen, motion, kitchen, none).
installed(bathroom, motion, bathroom, none).
installed(fridge, contact, kitchen, fridge).

% ---- Your own facts and settings. Learning again keeps them.
% ignore(cat_flap).
% replaced(bed, '2024-03-01 14:30').
% renamed(old_name, new_name).
% away('2024-03-01', '2024-03-08').
