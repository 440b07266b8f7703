"""Makes a packed mesh from signs and crossings, as proto/lattice.md describes it."""

import functools
import itertools
import math
import struct

from lattice_reader import FACE_AXES, moved

REGULAR = """000 001 011 010, 100 110 111 101, 000 100 101 001,
    010 011 111 110, 000 010 110 100, 001 101 111 011"""
TRANSITION = """000 010 110 100, 100 110 210 200, 010 020 120 110, 110 120 220 210,
    001 201 221 021, 000 100 200 201 001, 200 210 220 221 201, 220 120 020 021 221,
    020 010 000 001 021"""


def fill(loop, rings):
    @functools.cache
    def best(i, j):
        """Returns the cost and the triangles."""
        if j - i < 2:
            return 0, []
        sums = {k: best(i, k)[0] + best(k, j)[0] for k in range(i + 1, j)}
        k = min(k for k in sums if sums[k] < min(sums.values()) + 1e-9)
        middles = [[(p + q) / 2 for p, q in zip(*edge)] for edge in (loop[i], loop[j])]
        share_a_ring = any({loop[i], loop[j]} <= set(ring) for ring in rings)
        triangles = [(loop[i], loop[k], loop[j]), *best(i, k)[1], *best(k, j)[1]]
        return sums[k] + math.dist(*middles) + 1000 * share_a_ring, triangles

    return best(0, len(loop) - 1)[1]


@functools.cache
def case(cell, solid):
    """Returns triangles of edges, given the solid corners. An edge is its two corners, sorted."""
    rings, following = [], {}
    for text in cell.split(","):
        corners = [tuple(map(int, word)) for word in text.split()]
        walk = list(zip(corners, corners[1:] + corners[:1]))
        rings.append([tuple(sorted(side)) for side in walk])
        crossed = [(a, b) for a, b in walk if (a in solid) != (b in solid)]
        for entering, leaving in zip(crossed, crossed[1:] + crossed[:1]):
            if entering[1] in solid:
                following[tuple(sorted(entering))] = tuple(sorted(leaving))
    triangles = []
    for edge in itertools.chain(*rings):
        loop = []
        while edge in following:
            loop.append(edge)
            edge = following.pop(edge)
        triangles += fill(loop, rings)
    return triangles


def axis_of(a, b):
    return next(axis for axis in range(3) if a[axis] != b[axis])


def inset(position, mask, width):
    faces = [(face, position[face // 2]) for face in range(6)]
    if any(p == face % 2 * 32768 for face, p in faces if not mask >> face & 1):
        return position
    for face, p in faces:
        depth = p - 31744 if face % 2 else 1024 - p
        if mask >> face & 1 and depth > 0:
            position = moved(position, face // 2, (-1 if face % 2 else 1) * (depth * width // 1024))
    return position


def regular_triangles(signs, numbers):
    corners = list(itertools.product((0, 1), repeat=3))
    for y, z, x in itertools.product(range(32), repeat=3):
        solid = frozenset(c for c in corners if signs[x + c[0], y + c[1], z + c[2]])
        for triangle in case(REGULAR, solid):
            yield [numbers[(x + a[0], y + a[1], z + a[2]), axis_of(a, b)] for a, b in triangle]


def transition_triangles(face, signs, fine, coarse):
    axes = FACE_AXES[face]

    def point(u, v):
        return moved(moved((0, 0, 0), axes[0], u), axes[1], v)

    def vertex(u, v, axis, is_coarse):
        if is_coarse:
            return coarse[moved(point(u // 2, v // 2), face // 2, face % 2 * 32), axis]
        return fine[point(u, v), axis]

    corners = list(itertools.product(range(3), range(3), range(2)))
    for v, u in itertools.product(range(0, 64, 2), repeat=2):
        solid = frozenset(c for c in corners if signs[point(u + c[0], v + c[1])])
        for edges in case(TRANSITION, solid):
            triangle = [vertex(u + a[0], v + a[1], axes[axis_of(a, b)], a[2]) for a, b in edges]
            if len(set(triangle)) == 3:
                yield triangle


def packed_mesh(mask, width, primary, faces):
    """Returns the four arrays, in the order in which the test vectors sum them."""
    vertices, coarse = [], {}
    for edge, crossing in primary.crossings.items():
        position = moved([1024 * v for v in edge.start], edge.axis, 2 * crossing.step)
        coarse[edge.start, edge.axis] = len(vertices)
        vertices.append((inset(position, mask, width), crossing))
    triangles = list(regular_triangles(primary.signs, coarse))

    at = {position: number for number, (position, _) in enumerate(vertices)}
    for face, contour in faces.items():
        fine = {}
        for edge, crossing in contour.crossings.items():
            position = moved([512 * v for v in edge.start], edge.axis, crossing.step)
            position = moved(position, face // 2, face % 2 * 32768)
            if position not in at:
                at[position] = len(vertices)
                vertices.append((position, crossing))
            fine[edge.start, edge.axis] = at[position]
        triangles += transition_triangles(face, contour.signs, fine, coarse)

    index = "<3I" if len(vertices) > 65535 else "<3H"
    return {
        "indices": b"".join(struct.pack(index, *triangle) for triangle in triangles),
        "positions": b"".join(struct.pack("<3H", *position) for position, _ in vertices),
        "normals": b"".join(struct.pack("2b", *crossing.normal) for _, crossing in vertices),
        "materials": bytes(crossing.material for _, crossing in vertices),
    }
