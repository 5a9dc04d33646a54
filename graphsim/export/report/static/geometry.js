// Shapes as `shapes.packed` sends them, and where they lie.
"use strict";

const PER_DEGREE = 1e5;
const BACKDROP_PER_DEGREE = 1e3;

const feature = (geometry, properties = {}) => ({ type: "Feature", geometry, properties });
const point = (coordinates) => ({ type: "MultiPoint", coordinates: [coordinates] });
const collection = (features) => ({ type: "FeatureCollection", features });

function unpackLine(steps, perDegree) {
  const line = [];
  for (let i = 0, x = 0, y = 0; i < steps.length; i += 2) {
    line.push([(x += steps[i]) / perDegree, (y += steps[i + 1]) / perDegree]);
  }
  return line;
}

function unpackAt(perDegree, parts) {
  const unpackAll = (lines) => lines.map((steps) => unpackLine(steps, perDegree));
  if (Array.isArray(parts[0]?.[0])) return { type: "MultiPolygon", coordinates: parts.map(unpackAll) };
  const lines = unpackAll(parts);
  if (lines.length && lines.every((line) => line.length === 1)) return { type: "MultiPoint", coordinates: lines.flat() };
  return { type: "MultiLineString", coordinates: lines };
}

// A MultiPoint, a MultiLineString or a MultiPolygon. What has no place has no coordinates.
const unpack = (parts) => unpackAt(PER_DEGREE, parts);

const vertices = (shape) => shape.coordinates.flat({ MultiPoint: 0, MultiLineString: 1, MultiPolygon: 2 }[shape.type]);
const beside = (lon, [otherLon, lat]) => [otherLon + 360 * Math.round((lon - otherLon) / 360), lat];

// West, south, east and north, in one piece across the antimeridian.
function boxOf(shape) {
  const points = vertices(shape);
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const each of points) {
    beside(points[0][0], each).forEach((value, axis) => {
      box[axis] = Math.min(box[axis], value);
      box[axis + 2] = Math.max(box[axis + 2], value);
    });
  }
  return box;
}

// Half-way along a line, and so on it. Of anything else, the middle of its box.
function middle(shape) {
  if (shape.type !== "MultiLineString") {
    const [west, south, east, north] = boxOf(shape);
    return [(west + east) / 2, (south + north) / 2];
  }
  const legs = shape.coordinates.flatMap((line) =>
    line.slice(1).map((to, i) => ({ from: line[i], to, length: Math.hypot(to[0] - line[i][0], to[1] - line[i][1]) })),
  );
  let left = legs.reduce((sum, leg) => sum + leg.length, 0) / 2;
  for (const { from, to, length } of legs) {
    if (length && left <= length) return from.map((value, axis) => value + ((to[axis] - value) * left) / length);
    left -= length;
  }
  return shape.coordinates[0][0];
}
