% Sensor rules, learned from Wed 01 Jan 07:05 to Wed 15 Jan 22:12. Edit or delete any line.
rules_format(1).

% baseline(Window, HealthThreshold)
% association(Antecedent, Consequent, Together, OfAntecedent, WithoutEach) counts the transactions with all its
% sensors, with its antecedent, and with all but each sensor of its consequent.
% Least relative support 0.2, least confidence 0.8.

baseline(30 s, 0.5).
association([hall, kitchen], [fridge], 45, 45, [45]).  % support 0.1312, relative 0.33, confidence 1.00, lift 2.5
association([fridge], [kitchen], 135, 135, [135]).  % support 0.3936, relative 1.00, confidence 1.00, lift 1.9
association([fridge, hall], [kitchen], 45, 45, [45]).  % support 0.1312, relative 0.33, confidence 1.00, lift 1.9

% ---- The sensors: name, kind, room and object. --home takes the place of these.
installed(hall, motion, hall, none).
installed(kitchen, motion, kitchen, none).
installed(bathroom, motion, bathroom, none).
installed(fridge, contact, kitchen, fridge).

% ---- Sensors that cannot be checked
unchecked(bathroom, 'it is the consequent of no rule').
unchecked(hall, 'it is the consequent of no rule').

% ---- Your own facts and settings. Learning again keeps them.
% ignore(cat_flap).
% replaced(bed, '2024-03-01 14:30').
% renamed(old_name, new_name).
% away('2024-03-01', '2024-03-08').
