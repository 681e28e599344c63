% Six made-up frames. Two people walk in, talk and part, and one of them leaves a bag behind.

0.9::happensAt(walking(p1), 0).  holdsAt(coord(p1)=(10, 100), 0).  holdsAt(orientation(p1)=0, 0).
0.8::happensAt(walking(p2), 0).  holdsAt(coord(p2)=(30, 110), 0).  holdsAt(orientation(p2)=350, 0).

0.7::happensAt(walking(p1), 10).  holdsAt(coord(p1)=(40, 100), 10).  holdsAt(orientation(p1)=0, 10).
0.6::happensAt(walking(p2), 10).  holdsAt(coord(p2)=(55, 110), 10).  holdsAt(orientation(p2)=350, 10).

0.8::happensAt(active(p1), 20).  holdsAt(coord(p1)=(60, 100), 20).  holdsAt(orientation(p1)=0, 20).
0.7::happensAt(inactive(p2), 20).  holdsAt(coord(p2)=(75, 110), 20).  holdsAt(orientation(p2)=350, 20).

0.6::happensAt(active(p1), 30).  holdsAt(coord(p1)=(60, 100), 30).  holdsAt(orientation(p1)=0, 30).
0.9::happensAt(active(p2), 30).  holdsAt(coord(p2)=(75, 110), 30).  holdsAt(orientation(p2)=350, 30).

0.8::happensAt(walking(p1), 40).  holdsAt(coord(p1)=(20, 100), 40).  holdsAt(orientation(p1)=180, 40).
0.7::happensAt(inactive(p2), 40).  holdsAt(coord(p2)=(75, 110), 40).  holdsAt(orientation(p2)=350, 40).
0.9::happensAt(inactive(bag), 40).  holdsAt(coord(bag)=(80, 115), 40).  happensAt(appear(bag), 40).

0.9::happensAt(walking(p1), 50).  holdsAt(coord(p1)=(5, 100), 50).  holdsAt(orientation(p1)=180, 50).
0.9::happensAt(walking(p2), 50).  holdsAt(coord(p2)=(120, 110), 50).  holdsAt(orientation(p2)=350, 50).
0.9::happensAt(inactive(bag), 50).  holdsAt(coord(bag)=(80, 115), 50).
