"""Small OpenStreetMap extracts."""

import osmium

LONG_WAY = [(0, 0), (0, 0.1), (0.1, 0.1), (0.1, 0)]
SHORT_CUT = [(0, 0), (0.1, 0)]


def write_extract(path, ways, barriers=None, missing=()):
    """`ways` are pairs of points and tags. A point is one node, unless a third number tells it from another there."""
    ids = {point: number for number, point in enumerate(dict.fromkeys(p for points, _ in ways for p in points), 1)}
    with osmium.SimpleWriter(str(path), overwrite=True) as writer:
        for point, number in ids.items():
            if point not in missing:
                tags = (barriers or {}).get(point, {})
                writer.add_node(osmium.osm.mutable.Node(id=number, location=point[:2], tags=tags))
        for number, (points, tags) in enumerate(ways, 101):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=[ids[point] for point in points], tags=tags))
    return path
