% A hidden Markov model after Cook and Holder (2011), learned from 4,051 labelled events.
% Time is the number of the event, from 0. The fluent `activity` is the hidden state, and emits(E, T) is its output.
% Each weight is a relative frequency. You may edit them: those of one clause must not add up to more than 1.

query(holdsAt(activity=A, T)).

% Each event of the log is what the activity emitted. One that training never saw says nothing.
evidence(emits(E, T), true) :- happensAt(E, T), known_event(E).

% No event is given an activity that a rule of yours calls impossible.
impossible(_, _) :- fail.
impossible_activity(T) :- known_activity(A), impossible(A, T), holdsAt(activity=A, T).
evidence(impossible_activity(T), false).

known_activity(eat).
known_activity(other).
known_activity(relax).
known_activity(toilet).

% The first activity.
0.49375::initially(activity=other);
0.3727::initially(activity=relax);
0.1096::initially(activity=eat);
0.02395::initially(activity=toilet).

% After eat.
0.98642496::initiatedAt(activity=eat, T);
0.01353::initiatedAt(activity=other, T);
2.252e-05::initiatedAt(activity=relax, T);
2.252e-05::initiatedAt(activity=toilet, T) :-
    holdsAt(activity=eat, T).

% After other.
0.977976::initiatedAt(activity=other, T);
0.01301::initiatedAt(activity=relax, T);
0.006008::initiatedAt(activity=toilet, T);
0.003006::initiatedAt(activity=eat, T) :-
    holdsAt(activity=other, T).

% After relax.
0.982766756::initiatedAt(activity=relax, T);
0.01722::initiatedAt(activity=other, T);
6.622e-06::initiatedAt(activity=eat, T);
6.622e-06::initiatedAt(activity=toilet, T) :-
    holdsAt(activity=relax, T).

% After toilet.
0.8759938::initiatedAt(activity=toilet, T);
0.1238::initiatedAt(activity=other, T);
0.0001031::initiatedAt(activity=eat, T);
0.0001031::initiatedAt(activity=relax, T) :-
    holdsAt(activity=toilet, T).

known_event(off(armchair)).
known_event(on(armchair)).
known_event(off(basin)).
known_event(on(basin)).
known_event(off(bathroom_motion)).
known_event(on(bathroom_motion)).
known_event(off(bed)).
known_event(on(bed)).
known_event(off(bedroom_motion)).
known_event(on(bedroom_motion)).
known_event(off(dining_chair)).
known_event(on(dining_chair)).
known_event(off(flush_down)).
known_event(on(flush_down)).
known_event(off(flush_up)).
known_event(on(flush_up)).
known_event(off(fridge)).
known_event(on(fridge)).
known_event(off(front_door)).
known_event(on(front_door)).
known_event(off(hall_motion)).
known_event(on(hall_motion)).
known_event(off(kitchen_motion)).
known_event(on(kitchen_motion)).
known_event(off(living_room_motion)).
known_event(on(living_room_motion)).
known_event(off(shower)).
known_event(on(shower)).
known_event(off(stairs_motion)).
known_event(on(stairs_motion)).
known_event(off(stove)).
known_event(on(stove)).
known_event(off(wardrobe)).
known_event(on(wardrobe)).

% The events of eat.
0.4906647::emits(off(kitchen_motion), T);
0.4816::emits(on(kitchen_motion), T);
0.01353::emits(off(dining_chair), T);
0.01353::emits(on(dining_chair), T);
2.251e-05::emits(off(armchair), T);
2.251e-05::emits(on(armchair), T);
2.251e-05::emits(off(basin), T);
2.251e-05::emits(on(basin), T);
2.251e-05::emits(off(bathroom_motion), T);
2.251e-05::emits(on(bathroom_motion), T);
2.251e-05::emits(off(bed), T);
2.251e-05::emits(on(bed), T);
2.251e-05::emits(off(bedroom_motion), T);
2.251e-05::emits(on(bedroom_motion), T);
2.251e-05::emits(off(flush_down), T);
2.251e-05::emits(on(flush_down), T);
2.251e-05::emits(off(flush_up), T);
2.251e-05::emits(on(flush_up), T);
2.251e-05::emits(off(fridge), T);
2.251e-05::emits(on(fridge), T);
2.251e-05::emits(off(front_door), T);
2.251e-05::emits(on(front_door), T);
2.251e-05::emits(off(hall_motion), T);
2.251e-05::emits(on(hall_motion), T);
2.251e-05::emits(off(living_room_motion), T);
2.251e-05::emits(on(living_room_motion), T);
2.251e-05::emits(off(shower), T);
2.251e-05::emits(on(shower), T);
2.251e-05::emits(off(stairs_motion), T);
2.251e-05::emits(on(stairs_motion), T);
2.251e-05::emits(off(stove), T);
2.251e-05::emits(on(stove), T);
2.251e-05::emits(off(wardrobe), T);
2.251e-05::emits(on(wardrobe), T) :-
    holdsAt(activity=eat, T).

% The events of other.
0.230910008::emits(on(kitchen_motion), T);
0.229::emits(off(kitchen_motion), T);
0.1045::emits(off(bedroom_motion), T);
0.1045::emits(on(bedroom_motion), T);
0.06949::emits(on(bathroom_motion), T);
0.06849::emits(off(bathroom_motion), T);
0.0585::emits(on(living_room_motion), T);
0.0455::emits(off(living_room_motion), T);
0.024::emits(on(hall_motion), T);
0.0185::emits(off(hall_motion), T);
0.005504::emits(off(fridge), T);
0.005504::emits(on(fridge), T);
0.003504::emits(off(basin), T);
0.003504::emits(on(basin), T);
0.003504::emits(off(front_door), T);
0.003504::emits(on(front_door), T);
0.003504::emits(off(stairs_motion), T);
0.003504::emits(on(stairs_motion), T);
0.003004::emits(off(stove), T);
0.003004::emits(on(stove), T);
0.002005::emits(off(wardrobe), T);
0.002005::emits(on(wardrobe), T);
0.001505::emits(on(bed), T);
0.001005::emits(off(bed), T);
0.001005::emits(off(shower), T);
0.001005::emits(on(shower), T);
4.999e-06::emits(off(armchair), T);
4.999e-06::emits(on(armchair), T);
4.999e-06::emits(off(dining_chair), T);
4.999e-06::emits(on(dining_chair), T);
4.999e-06::emits(off(flush_down), T);
4.999e-06::emits(on(flush_down), T);
4.999e-06::emits(off(flush_up), T);
4.999e-06::emits(on(flush_up), T) :-
    holdsAt(activity=other, T).

% The events of relax.
0.488612991::emits(off(living_room_motion), T);
0.4741::emits(on(living_room_motion), T);
0.01722::emits(off(armchair), T);
0.01722::emits(on(armchair), T);
0.002655::emits(off(hall_motion), T);
6.621e-06::emits(off(basin), T);
6.621e-06::emits(on(basin), T);
6.621e-06::emits(off(bathroom_motion), T);
6.621e-06::emits(on(bathroom_motion), T);
6.621e-06::emits(off(bed), T);
6.621e-06::emits(on(bed), T);
6.621e-06::emits(off(bedroom_motion), T);
6.621e-06::emits(on(bedroom_motion), T);
6.621e-06::emits(off(dining_chair), T);
6.621e-06::emits(on(dining_chair), T);
6.621e-06::emits(off(flush_down), T);
6.621e-06::emits(on(flush_down), T);
6.621e-06::emits(off(flush_up), T);
6.621e-06::emits(on(flush_up), T);
6.621e-06::emits(off(fridge), T);
6.621e-06::emits(on(fridge), T);
6.621e-06::emits(off(front_door), T);
6.621e-06::emits(on(front_door), T);
6.621e-06::emits(on(hall_motion), T);
6.621e-06::emits(off(kitchen_motion), T);
6.621e-06::emits(on(kitchen_motion), T);
6.621e-06::emits(off(shower), T);
6.621e-06::emits(on(shower), T);
6.621e-06::emits(off(stairs_motion), T);
6.621e-06::emits(on(stairs_motion), T);
6.621e-06::emits(off(stove), T);
6.621e-06::emits(on(stove), T);
6.621e-06::emits(off(wardrobe), T);
6.621e-06::emits(on(wardrobe), T) :-
    holdsAt(activity=relax, T).

% The events of toilet.
0.3288298::emits(off(bathroom_motion), T);
0.3083::emits(on(bathroom_motion), T);
0.08229::emits(off(flush_down), T);
0.08229::emits(on(flush_down), T);
0.07202::emits(off(hall_motion), T);
0.0412::emits(off(flush_up), T);
0.0412::emits(on(flush_up), T);
0.0412::emits(off(living_room_motion), T);
0.0001027::emits(off(armchair), T);
0.0001027::emits(on(armchair), T);
0.0001027::emits(off(basin), T);
0.0001027::emits(on(basin), T);
0.0001027::emits(off(bed), T);
0.0001027::emits(on(bed), T);
0.0001027::emits(off(bedroom_motion), T);
0.0001027::emits(on(bedroom_motion), T);
0.0001027::emits(off(dining_chair), T);
0.0001027::emits(on(dining_chair), T);
0.0001027::emits(off(fridge), T);
0.0001027::emits(on(fridge), T);
0.0001027::emits(off(front_door), T);
0.0001027::emits(on(front_door), T);
0.0001027::emits(on(hall_motion), T);
0.0001027::emits(off(kitchen_motion), T);
0.0001027::emits(on(kitchen_motion), T);
0.0001027::emits(on(living_room_motion), T);
0.0001027::emits(off(shower), T);
0.0001027::emits(on(shower), T);
0.0001027::emits(off(stairs_motion), T);
0.0001027::emits(on(stairs_motion), T);
0.0001027::emits(off(stove), T);
0.0001027::emits(on(stove), T);
0.0001027::emits(off(wardrobe), T);
0.0001027::emits(on(wardrobe), T) :-
    holdsAt(activity=toilet, T).
