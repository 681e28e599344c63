initiatedAt(posture=sitting, T) :- happensAt(kinect(siting), T).
90::initiatedAt(carer, T) :- happensAt(second_voice, T).
initiatedAt(helped, T) :- happensAt(kinect(standing), T), holdsat(carer, T).
