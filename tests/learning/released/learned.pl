% How often is each device right when it says "sitting"?
0.8::initiatedAt(sitting, T) :- happensAt(kinect_sitting, T).
0.7::initiatedAt(sitting, T) :- happensAt(wwu_sitting, T).
