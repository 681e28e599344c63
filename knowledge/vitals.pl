% Vital signs: a faulty sensor, or a patient in trouble?
%
% Dismissing a real emergency as a fault is the worst error, so a reading of concern is an alarm unless
% its companions show, beyond reasonable doubt, that the sensor is wrong.
%
% Time counts the rows of the record. Each row gives these events:
%
%   reading(S, Value, Shift)   Shift is the value divided by its recent level
%   zero(S), missing(S)        there is no reading
%   repeated(S, Moved)         the same value again; its expected value has moved by this fraction meanwhile
%   gap(S, Gap)                the distance from the expected value, in tolerances; absent if within agreement/1
%   moved(S, Lead, Along)      since its group last agreed: S has moved Lead times as far from the others as they
%                              have from each other, and a companion has moved the same way by the fraction Along
%   jumped(S, Lead, Size)      the group's gap opened or closed at once, by Size tolerances; Lead as above
%
% A lone companion is compared with standing still. The learned file and the record give signal(S),
% group([S, ...]), witness(S, Companion) and repeats(S, Chance).

:- include('vitals_ranges.pl').

:- setting(alarm_above/1), setting(fault_above/1), setting(recent_readings/1), setting(agreement/1).
:- setting(jump_size/1), setting(wander/1), setting(wander_readings/1), setting(starts/2), setting(lasts/2).
:- setting(chance/3), setting(unvouched_alarm/2), setting(arrest_window/1), setting(backs_up/1).
:- setting(steady_within/1), setting(frozen_group/2), setting(jump_without_fault/2).

alarm_above(0.1).       % an alarm more probable than this is raised, even if a fault is likelier
fault_above(0.75).      % otherwise, a fault more probable than this is named
recent_readings(31).    % the recent level of a signal is the median of this many readings
agreement(0.5).         % in tolerances: signals this close agree
jump_size(0.75).        % in tolerances: a gap that changes this much between two readings has jumped
wander(0.1).            % healthy signals slowly wander from their regression by up to this fraction,
wander_readings(361).   % which is measured over this many readings and left out of the gap
backs_up(0.05).         % a companion that moves by this fraction in the same direction backs a signal up
steady_within(0.15).    % a signal within this fraction of its recent level is steady

query(holdsAt(verdict(S)=V, T)).

% --- verdict(S): alarm(Reason), fault(Kind) or no_signal(detached) ----------------------------------

holdsAt(verdict(S)=fault(Kind), T) :- faulty(S, Kind, T).

holdsAt(verdict(S)=alarm(Reason), T) :- concern(S, Reason, T), witnessed(S, T), \+ faulty(S, _, T).

% With no companion nothing can show a fault. One odd reading may still be an artefact; a run is not.
unvouched_alarm(first, 0.6).
unvouched_alarm(again, 0.99).
P::holdsAt(verdict(S)=alarm(Reason, no_companion), T) :-
    concern(S, Reason, T), \+ witnessed(S, T), \+ holdsAt(of_concern(S), T), unvouched_alarm(first, P).
P::holdsAt(verdict(S)=alarm(Reason, no_companion), T) :-
    concern(S, Reason, T), \+ witnessed(S, T), holdsAt(of_concern(S), T), unvouched_alarm(again, P).

% A whole group that stands still has no witness left. That is worth a word, but never hides a concern.
frozen_group(readings, 20).
frozen_group(chance, 0.9).      % a paced heart can be this steady
P::holdsAt(verdict(S)=fault(stuck, whole_group), T) :-
    group_of(S, G), reads(S, T), \+ moving(G, T), \+ concern(S, _, T), frozen_group(chance, P).
moving(G, T) :- group_of(S, G), \+ long_frozen(S, T).
long_frozen(S, T) :-
    repeats(S, Often), Often < 0.5, frozen_group(readings, N), heldFor(repeating(S), N, T), frozen(S, T).

holdsAt(verdict(S)=alarm(arrest), T) :- stopped(S, T).

holdsAt(verdict(S)=no_signal(detached), T) :- happensAt(zero(S), T), \+ stopped(S, T).
holdsAt(verdict(S)=no_signal(missing), T) :- happensAt(missing(S), T), \+ stopped(S, T).

% --- Readings of concern ----------------------------------------------------------------------------

concern(S, high, T) :- high(S, T).
concern(S, low, T) :- low(S, T).
concern(S, sudden_rise, T) :- sudden(S, rise, T), \+ high(S, T), \+ low(S, T), \+ rejoined(S, T).
concern(S, sudden_fall, T) :- sudden(S, fall, T), \+ high(S, T), \+ low(S, T), \+ rejoined(S, T).

% After a long fault, coming back to steady companions is no change in the patient.
rejoined(S, T) :- group_of(S, G), witnessed(S, T), \+ disputed(G, T), \+ (witness(S, Other), shifted(Other, T)).
shifted(S, T) :- steady_within(Fraction), happensAt(reading(S, _, Shift), T), abs(Shift - 1) >= Fraction.

high(S, T) :- limits(S, _, High), happensAt(reading(S, Value, _), T), Value > High.
low(S, T) :- limits(S, Low, _), happensAt(reading(S, Value, _), T), Value < Low.

sudden(S, rise, T) :- sudden_at(S, Factor), happensAt(reading(S, _, Shift), T), Shift >= Factor.
sudden(S, fall, T) :- sudden_at(S, Factor), happensAt(reading(S, _, Shift), T), Shift =< 1 / Factor.

sudden_at(S, Factor) :- measures(S, Quantity), sudden_factor(Quantity, Factor).
sudden_at(S, Factor) :- witness(S, _), \+ measures(S, _), sudden_factor(other, Factor).

reads(S, T) :- happensAt(reading(S, _, _), T).
witnessed(S, T) :- witness(S, Companion), reads(Companion, T).

initiatedAt(of_concern(S), T) :- concern(S, _, T).
terminatedAt(of_concern(S), T) :- reads(S, T).

% --- When a sensor may be blamed --------------------------------------------------------------------

faulty(S, stuck, T) :- open_to_blame(S, G, T), happensAt(repeated(S, _), T), state(G, stuck(S), T).
faulty(S, spike, T) :- open_to_blame(S, G, T), disputed(G, T), state(G, spike(S), T).
faulty(S, drift, T) :- open_to_blame(S, G, T), disputed(G, T), \+ in_doubt(S, T), state(G, drift(S), T).

open_to_blame(S, G, T) :- group_of(S, G), reads(S, T), witnessed(S, T), \+ shared_change(S, T).

% A reading is never blamed for going the way that a companion has suddenly gone.
shared_change(S, T) :- heading(S, Way, T), witness(S, Companion), sudden(Companion, Way, T).
heading(S, Way, T) :- sudden(S, Way, T).
heading(S, rise, T) :- high(S, T).
heading(S, fall, T) :- low(S, T).

% A lasting concern is put down to drift only if the signal has moved alone, no companion backs it up or may
% itself be stuck, and nothing else in the circulation has changed suddenly.
in_doubt(S, T) :- concern(S, _, T), \+ sign(_, alone(S), T).
in_doubt(S, T) :- concern(S, _, T), backed_up(S, T).
in_doubt(S, T) :- concern(S, _, T), \+ lively_witness(S, T).
in_doubt(S, T) :- concern(S, _, T), circulation(S), circulation(Other), Other \= S, sudden(Other, _, T).

backed_up(S, T) :- backs_up(Fraction), happensAt(moved(S, _, Along), T), Along >= Fraction.
lively_witness(S, T) :- witness(S, Companion), reads(Companion, T), \+ frozen(Companion, T).
frozen(S, T) :- happensAt(repeated(S, _), T), holdsAt(repeating(S), T).

initiatedAt(repeating(S), T) :- happensAt(repeated(S, _), T).
terminatedAt(repeating(S), T) :- reads(S, T).

% --- state(Group): sound, change, spike(S), stuck(S) or drift(S) ------------------------------------
% `change` is a real change in the patient that pulls the signals apart. A drift is any lasting error,
% whether it creeps in or starts with a step. One sensor of a group is faulty at a time.

% starts(Kind, Chance at each reading).
starts(spike, 0.02).
starts(stuck, 0.002).
starts(drift, 0.0003).
starts(change, 0.002).

% lasts(Kind, Chance that it goes on to the next reading).
lasts(stuck, 0.97).
lasts(drift, 0.97).
lasts(change, 0.9).

initially(state(G)=sound) :- group(G).
initiatedAt(state(G)=State, T) :- state(G, State, T).

state(G, State, T) :- can_last(G, State), holdsAt(state(G)=State, T), continues(G, State, T).
state(G, State, T) :- heard(G, T), \+ goes_on(G, T), begins(G, State, T).

group_of(S, G) :- group(G), member(S, G).
heard(G, T) :- group_of(S, G), reads(S, T), witnessed(S, T).   % the state waits while nothing can be compared
goes_on(G, T) :- can_last(G, State), holdsAt(state(G)=State, T), continues(G, State, T).

can_last(G, change) :- group(G).
can_last(G, State) :- group_of(S, G), member(State, [stuck(S), drift(S)]).

P::continues(G, change, T) :- heard(G, T), lasts(change, P).
P::continues(G, drift(S), T) :- heard(G, T), member(S, G), lasts(drift, P).
P::continues(G, stuck(S), T) :- heard(G, T), member(S, G), \+ fresh(S, T), lasts(stuck, P).
fresh(S, T) :- reads(S, T), \+ happensAt(repeated(S, _), T).

Spike::onset(G, spike, T); Stuck::onset(G, stuck, T); Drift::onset(G, drift, T); Change::onset(G, change, T) :-
    heard(G, T), starts(spike, Spike), starts(stuck, Stuck), starts(drift, Drift), starts(change, Change).

% Any sensor of a group is as likely to fail as another.
1/2::culprit([A,B], A, T); 1/2::culprit([A,B], B, T) :- heard([A,B], T).
1/3::culprit([A,B,C], A, T); 1/3::culprit([A,B,C], B, T); 1/3::culprit([A,B,C], C, T) :- heard([A,B,C], T).

trouble(G, change, T) :- onset(G, change, T).
trouble(G, spike(S), T) :- onset(G, spike, T), culprit(G, S, T), reads(S, T).
trouble(G, drift(S), T) :- onset(G, drift, T), culprit(G, S, T), reads(S, T).
trouble(G, stuck(S), T) :- onset(G, stuck, T), culprit(G, S, T), happensAt(repeated(S, _), T).

begins(G, State, T) :- trouble(G, State, T).
begins(G, sound, T) :- heard(G, T), \+ trouble(G, _, T).

% --- Signs, and how well each state explains them ---------------------------------------------------

P::explained(G, Sign, T) :- sign(G, Sign, T), state(G, State, T), weight(Sign, State, P).
evidence(explained(G, Sign, T), true) :- sign(G, Sign, T).

% A sign about one signal weighs differently when that signal is the faulty one (`own`) or not (`other`).
weight(Sign, State, P) :- atom(State), kind_of(Sign, Kind, _), chance(Kind, State, P).
weight(Sign, State, P) :- State =.. [Fault, _], kind_of(Sign, Kind, group), chance(Kind, Fault, P).
weight(Sign, State, P) :- State =.. [Fault, S], kind_of(Sign, Kind, signal(S)), chance(Kind, own(Fault), P).
weight(Sign, State, P) :-
    State =.. [Fault, S], kind_of(Sign, Kind, signal(Other)), Other \= S, chance(Kind, other(Fault), P).
kind_of(Sign, Sign, group) :- atom(Sign).
kind_of(Sign, Kind, signal(S)) :- Sign =.. [Kind, S].

% How far apart the group is: by its widest gap.
sign(G, agree, T) :- heard(G, T), \+ disputed(G, T).
sign(G, strained, T) :- disputed(G, T), \+ wider(G, 1, T).
sign(G, apart, T) :- wider(G, 1, T), \+ wider(G, 1.5, T).
sign(G, far_apart, T) :- wider(G, 1.5, T).

disputed(G, T) :- group_of(S, G), happensAt(gap(S, _), T).
wider(G, Tolerances, T) :- group_of(S, G), happensAt(gap(S, Gap), T), abs(Gap) > Tolerances.

chance(agree, sound, 0.9).      chance(strained, sound, 0.1).   chance(apart, sound, 0.01).  chance(far_apart, sound, 0.0002).
chance(agree, change, 0.1).     chance(strained, change, 0.4).  chance(apart, change, 0.35). chance(far_apart, change, 0.1).
chance(agree, spike, 0).        chance(strained, spike, 0.001). chance(apart, spike, 0.03).   chance(far_apart, spike, 0.9).
chance(agree, drift, 0.1).     chance(strained, drift, 0.1).   chance(apart, drift, 0.2).   chance(far_apart, drift, 0.65).
chance(agree, stuck, 0.8).      chance(strained, stuck, 0.4).   chance(apart, stuck, 0.4).   chance(far_apart, stuck, 0.65).

% Who has moved since the group last agreed: one signal alone, one more than the rest, or none stands out.
sign(G, alone(S), T) :- group_of(S, G), happensAt(moved(S, Lead, _), T), Lead >= 2.5.
sign(G, ahead(S), T) :- group_of(S, G), happensAt(moved(S, Lead, _), T), Lead > 1, Lead < 2.5.
sign(G, none_ahead, T) :- disputed(G, T), \+ sign(G, alone(_), T), \+ sign(G, ahead(_), T).

chance(alone, sound, 0.4).        chance(ahead, sound, 0.4).        chance(none_ahead, sound, 0.4).
chance(alone, change, 0.2).       chance(ahead, change, 0.4).       chance(none_ahead, change, 0.6).
chance(alone, own(spike), 0.9).   chance(ahead, own(spike), 0.4).   chance(none_ahead, spike, 0.2).
chance(alone, other(spike), 0.005). chance(ahead, other(spike), 0.05).
chance(alone, own(drift), 0.5).   chance(ahead, own(drift), 0.4).   chance(none_ahead, drift, 0.35).
chance(alone, other(drift), 0.15). chance(ahead, other(drift), 0.35).
chance(alone, own(stuck), 0.6).   chance(ahead, own(stuck), 0.4).   chance(none_ahead, stuck, 0.4).
chance(alone, other(stuck), 0.6). chance(ahead, other(stuck), 0.4).

% A signal keeps its value although its companions have moved. Some do so in health: see repeats/2.
P::stillness_explained(S, T) :- stands_still(S, T), repeats(S, P).
stillness_explained(S, T) :- stands_still(S, T), group_of(S, G), state(G, stuck(S), T).
evidence(stillness_explained(S, T), true) :- stands_still(S, T).
stands_still(S, T) :- happensAt(repeated(S, Moved), T), Moved > 0.01, witnessed(S, T).

% A gap opens or closes at once, and one signal did it: so its fault has just begun or ended, or the other is stuck.
jump_without_fault(far_alone, 0.0001).
jump_without_fault(alone, 0.05).
jump_without_fault(ahead, 0.03).
jump_without_fault(beside_stuck, 0.02).
P::jump_explained(S, T) :- jump(S, How, T), jump_without_fault(How, P).
jump_explained(S, T) :- jump(S, _, T), fault_edge(S, T).
P::jump_explained(S, T) :-
    jump(S, _, T), group_of(S, G), witness(S, Other), state(G, stuck(Other), T), jump_without_fault(beside_stuck, P).
evidence(jump_explained(S, T), true) :- jump(S, _, T).

jump(S, far_alone, T) :- happensAt(jumped(S, Lead, _), T), Lead >= 2.5, leap(S, T).
jump(S, alone, T) :- happensAt(jumped(S, Lead, _), T), Lead >= 2.5, \+ leap(S, T).
jump(S, ahead, T) :- happensAt(jumped(S, Lead, _), T), Lead > 1, Lead < 2.5.
leap(S, T) :- happensAt(jumped(S, _, Size), T), Size > 1.5.

fault_edge(S, T) :-
    group_of(S, G), \+ goes_on(G, T), member(State, [spike(S), drift(S)]), begins(G, State, T), disputed(G, T).
fault_edge(S, T) :-
    group_of(S, G), \+ goes_on(G, T), member(State, [spike(S), drift(S), stuck(S)]), holdsAt(state(G)=State, T).

% --- arrest: the heart rate falls to zero along with the pressure -----------------------------------
% Taking off every lead at once looks the same, and alarms too.

arrest_window(10).      % in readings: the two fall "together" if this close

stopped(S, T) :- arrest(T), circulation(S), happensAt(zero(S), T), holdsAt(has_read(S), T).
circulation(S) :- measures(S, heart_rate).
circulation(S) :- pressure(S).
pressure(S) :- measures(S, arterial_pressure).
pressure(S) :- measures(S, cuff_pressure).

arrest(T) :- no_heartbeat(T), pressure_falls(T).
arrest(T) :- no_heartbeat(T), holdsAt(pressure_fell, T), \+ pressure_holds(T).
arrest(T) :- holdsAt(arrest, T), \+ heartbeat(T), \+ pressure_holds(T).

% The pulse alone often drops out with the arterial line, so the ECG decides when it reads.
no_heartbeat(T) :- happensAt(zero(hr), T), holdsAt(has_read(hr), T).
no_heartbeat(T) :- measures(S, heart_rate), happensAt(zero(S), T), holdsAt(has_read(S), T), \+ heartbeat(T).
heartbeat(T) :- reads(hr, T).
heartbeat(T) :- measures(S, heart_rate), reads(S, T), \+ happensAt(zero(hr), T).

pressure_falls(T) :- pressure(S), happensAt(zero(S), T), holdsAt(reading(S), T).
pressure_falls(T) :- pressure(S), happensAt(missing(S), T), holdsAt(reading(S), T), measures(S, arterial_pressure).
pressure_falls(T) :- pressure(S), falling(S, T).
falling(S, T) :- low(S, T).
falling(S, T) :- sudden(S, fall, T).
pressure_holds(T) :- pressure(S), reads(S, T), \+ pressure_falls(T).

initiatedAt(has_read(S), T) :- circulation(S), reads(S, T).

initiatedAt(reading(S), T) :- pressure(S), reads(S, T).
terminatedAt(reading(S), T) :- happensAt(zero(S), T).
terminatedAt(reading(S), T) :- happensAt(missing(S), T), measures(S, arterial_pressure).

initiatedAt(pressure_fell, T) :- pressure_falls(T).
expires(pressure_fell, Readings, renewed) :- arrest_window(Readings).

initiatedAt(arrest, T) :- arrest(T).
terminatedAt(arrest, T) :- heartbeat(T).
terminatedAt(arrest, T) :- pressure_holds(T).
