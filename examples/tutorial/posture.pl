initiatedAt(posture=P, T) :- happensAt(kinect(P), T).
initiatedAt(posture=P, T) :- happensAt(wwu(P), T).

happensAt(rise, T) :- initiatedAt(posture=standing, T), holdsAt(posture=sitting, T).

0.9::initiatedAt(carer, T) :- happensAt(second_voice, T).
initiatedAt(helped, T) :- happensAt(rise, T), holdsAt(carer, T).
