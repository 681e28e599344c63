% How often is each device right when it says "sitting"?
t(0.5)::initiatedAt(sitting, T) :- happensAt(kinect_sitting, T).
t(0.5)::initiatedAt(sitting, T) :- happensAt(wwu_sitting, T).
