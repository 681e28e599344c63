% The order in which `ec fleet` lists homes. To change it, pass your own copy of this file with --knowledge.

:- setting(place/2), setting(quiet_after/1), setting(old_after/1).

% place(Concern, N): homes are compared on the concern with the lowest N, then on the next, and so on.
% Within a concern, the home with more of it comes first: more hours, more points lost, more sensors.

% ---- welfare
place(welfare, 1).       % no sign of life, or in bed or a chair for too long, and it has not ended
place(stopped, 2).       % the log ends early, and a welfare alarm has come due since
place(vitals, 3).        % an alarm on a vital sign
place(silence, 4).       % a welfare alarm that ended in the last week of the log

% ---- decline
place(decline, 5).       % lasting, and not made good since

% ---- homes that nobody can see into
place(failed, 6).        % its files could not be used
place(outage, 7).        % the hub cannot reach most sensors
place(old, 8).           % the log ended long ago, or its dates are in the future

% ---- sensors
place(repair, 9).

% ---- the rest
place(no_score, 10).     % no item can be assessed, or none has been lately
place(dependent, 11).    % not independent in an item, with no lasting decline behind it
place(early_sign, 12).
place(disagreement, 13). % between a carer's report and the sensors
place(earlier, 14).      % a `vitals` or `silence` alarm that is older than old_after
place(away, 15).

% A resident who lies still makes no readings, so the log just ends: only the other homes, or --as-of, show that time
% has gone on. home_state.pl says whether an alarm is due by then. If none is, a home that has been quiet for this long
% is listed as quiet. A home with wearables alone cannot show a departure, so after this long it has stopped.
quiet_after(12 h).

% By now the home has been near the top for a week, and it is the recording that is out of date.
% Alarms that have ended move down the list at this age too.
old_after(1 week).
