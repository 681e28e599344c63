"""The words in sensors' names that tell a kind, a room or an object. In each table the first match wins."""

# A name's words are matched whole; `front door` also matches `frontdoor` and `FrontDoor`.
ROOMS = {
    "bathroom": "bathroom, bath room, ensuite, washroom, badezimmer, bad",
    "bedroom": "bedroom, bed room, schlafzimmer",
    "kitchen": "kitchen, pantry, küche, kuche, kueche",
    "dining_room": "dining room, dining, esszimmer",
    "living_room": "living room, living, lounge, sitting room, wohnzimmer",
    "toilet": "toilet, wc, loo, restroom, lavatory, toilette",
    "stairs": "stairs, stair, staircase, stairway, treppe",
    "study": "study, office, work area, work, büro, buero",
    "hall": "hall, hallway, corridor, entry, entrance, entryway, landing, foyer, flur, diele",
    "laundry": "laundry, utility",
    "garage": "garage",
    "garden": "garden, yard, garten",
}
# object: (its words, its usual kind of sensor, its usual room)
OBJECTS = {
    "light": ("light, lights, lamp, licht, lampe", "switch", None),
    "window": ("window, fenster", "contact", None),
    "front_door": ("front door, main door, entrance door, entry door, exit door, haustür, haustur", "contact", "hall"),
    "fridge": ("fridge, refrigerator, freezer, kühlschrank, kuhlschrank", "contact", "kitchen"),
    "microwave": ("microwave, mikrowelle", "power", "kitchen"),
    "stove": ("stove, cooker, cooktop, hob, oven, herd", "power", "kitchen"),
    "kettle": ("kettle, wasserkocher", "power", "kitchen"),
    "toaster": ("toaster", "power", "kitchen"),
    "dishwasher": ("dishwasher, dish washer", "contact", "kitchen"),
    "washing_machine": ("washing machine, washer, waschmaschine", "power", None),
    "wardrobe": ("wardrobe, closet, dresser, kleiderschrank", "contact", "bedroom"),
    "cupboard": ("cupboard, cabinet, drawer, cups, plates, pans, groceries, cutlery, schrank", "contact", None),
    "shower": ("shower, dusche", "water", "bathroom"),
    "door": ("door, tür, tur, tuer", "contact", None),
    "bath": ("bathtub, tub, badewanne", "water", "bathroom"),
    "basin": ("basin, washbasin, waschbecken", "water", "bathroom"),
    "sink": ("sink, tap, faucet, spüle", "water", None),
    "toilet": ("flush, toilet, wc, loo, toilette", "water", "toilet"),
    "tv": ("tv, television, fernseher", "power", "living_room"),
    "bed": ("bed, mattress, bett", "pressure", "bedroom"),
    "chair": ("chair, armchair, seat, stool, sofa, couch, recliner, sessel, stuhl", "pressure", None),
    "stairs": ("stairs, stair, staircase, stairway, treppe", "motion", "stairs"),
}
KINDS = {
    "motion": "motion, pir, movement, sonar, radar, mmwave, bewegung, bewegungsmelder",
    "pressure": "pressure, mat",
    "contact": "contact, magnetic, reed, opening, lid, kontakt",
    "power": "power, electric, plug, remote, heat",
    "water": "flush, flow, water",
    "switch": "switch, button, schalter",
}
PRESENCE = "occupancy, presence, occupied"
KITCHEN_THINGS = "cups, plates, pans, groceries, cutlery"
# Readings about a device or the air, not about the resident.
HOUSEKEEPING = (
    "battery, tamper, linkquality, rssi, signal, voltage, firmware, update, connectivity, temperature, humidity, "
    "illuminance, lux, smoke, leak, moisture, automation, script, fan, ding, bell, doorbell"
)
# The letters before the number in CASAS names such as M003.
CASAS_KINDS = {"M": "motion", "MA": "motion", "D": "contact", "I": "contact", "L": "switch", "LL": "switch"}
