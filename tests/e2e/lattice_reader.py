"""Decodes the lattice format as proto/lattice.md describes it, and shares nothing with the core."""

import bisect
import itertools
from collections import defaultdict, namedtuple
from types import SimpleNamespace

POINTS = [(x, y, z) for y, z, x in itertools.product(range(33), repeat=3)]
FACE_AXES = [(1, 2), (2, 1), (2, 0), (0, 2), (0, 1), (1, 0)]

Edge = namedtuple("Edge", "start axis out")
Crossing = namedtuple("Crossing", "step normal material")
# The signs are by point. The crossings are by Edge, in edge order or face order.
Contour = namedtuple("Contour", "signs crossings")


class Damaged(Exception):
    pass


def require(condition):
    if not condition:
        raise Damaged


def div(a, b):
    return a // b if a >= 0 else -(-a // b)


def clamp(value, low, high):
    return min(max(value, low), high)


def moved(point, axis, by):
    return tuple(value + by * (i == axis) for i, value in enumerate(point))


WIDTH = [max(g // 2, 1) - 1 for g in range(32)]
LEAST = [(g - 2 * WIDTH[g]) << WIDTH[g] for g in range(32)]


def grade(value):
    return bisect.bisect(LEAST, value) - 1


def chance_below(m, g):
    s = 8 * LEAST[m] + 24
    t = 65536 * s // (s + 32 * LEAST[g] - 16)
    for _ in range(3):
        t = t * t // 65536
    return g + 2016 * (65536 - t) // 65536


BELOW = [[0, *(chance_below(m, g) for g in range(1, 32)), 2048] for m in range(32)]


class Stream:
    def __init__(self, data):
        self.size = 4 * int.from_bytes(data[1:4], "little")
        require(data[:1] == b"\1" and len(data) >= 4 + self.size)
        self.words, self.raw = data[4:][: self.size], data[4:][self.size :]
        self.bytes_read = self.bits_read = 0
        self.range, self.offset = 2**64 - 1, self.word() << 32 | self.word()
        self.chances = defaultdict(lambda: 1024)
        self.sums = defaultdict(lambda: [8 * least for least in LEAST])

    def finish(self):
        require(self.bytes_read == self.size + 4 and self.offset < 2**32)
        require((self.bits_read + 7) // 8 == len(self.raw))

    def word(self):
        at, self.bytes_read = self.bytes_read, self.bytes_read + 4
        return int.from_bytes(self.words[at : at + 4], "little")

    def bits(self, count):
        at, shift = divmod(self.bits_read, 8)
        self.bits_read += count
        return int.from_bytes(self.raw[at : at + 4], "little") >> shift & (1 << count) - 1

    def peek(self):
        value = self.offset // (self.range >> 11)
        require(value < 2048)
        return value

    def pass_part(self, low, high):
        self.offset -= (self.range >> 11) * low
        self.range = (self.range >> 11) * (high - low)
        if self.range < 2**32:
            self.range, self.offset = self.range << 32, self.offset << 32 | self.word()

    def flag(self, *context):
        chance = self.chances[context]
        is_set = self.peek() >= chance
        self.pass_part(*((chance, 2048) if is_set else (0, chance)))
        self.chances[context] += -(chance // 16) if is_set else (2048 - chance) // 16
        return int(is_set)

    def read(self, context, expected):
        below = BELOW[grade(self.sums[context][grade(expected)] // 8)]
        g = bisect.bisect(below, self.peek()) - 1
        self.pass_part(below[g], below[g + 1])
        return g and (-1 if self.bits(1) else 1) * (LEAST[g] + self.bits(WIDTH[g]))

    def learn(self, context, expected, miss):
        sums, g = self.sums[context], grade(expected)
        sums[g] += min(miss, 65535) - sums[g] // 8

    def residual(self, context, expected):
        r = self.read(context, expected)
        self.learn(context, expected, 32 * abs(r))
        return r

    def step(self, context, guess, expected):
        r = self.residual(context, expected)
        step = clamp(guess, 1, 511) + r
        require(1 <= step <= 511)
        return step, r

    def material(self, first, second):
        if not self.flag("MATERIAL", first != second):
            return first
        return second if first != second and not self.flag("THIRD") else self.bits(8)

    def normal(self, context, edge, guess, expected):
        """Returns the two bytes, the direction and the miss."""
        i, j = (axis for axis in range(3) if axis != edge.axis)
        n = [0, 0, 0]
        r = self.read(context, expected)
        n[i] = guess[i] + r
        require(-128 <= n[i] <= 127)
        if n[i] == -128:
            return tuple((self.bits(8) ^ 128) - 128 for _ in range(2)), guess, expected
        s = self.read(context, expected)
        n[j] = guess[j] + s
        require(abs(n[i]) + abs(n[j]) <= 127)
        n[edge.axis] = edge.out * (127 - abs(n[i]) - abs(n[j]))
        negative = [self.bits(1) if n[k] == 0 and n[2] < 0 else n[k] < 0 for k in range(2)]
        miss = 16 * (abs(r) + abs(s))
        self.learn(context, expected, miss)
        return tuple(n[k] + (1 if negative[k] else -1) * min(n[2], 0) for k in range(2)), n, miss


def unfold(a, b):
    z = 127 - abs(a) - abs(b)
    return [v + (-1 if v < 0 else 1) * min(z, 0) for v in (a, b)] + [z]


def direction(vector):
    scale = 127 * 2**20 // max(sum(map(abs, vector)), 1)
    return [v * scale + 2**19 >> 20 for v in vector]


def between(a, b, part, whole):
    share = 1024 * part // whole * 1024
    return [p + ((q - p) * share + 2**19 >> 20) for p, q in zip(a, b)]


def along(edge):
    return moved((0, 0, 0), edge.axis, 127 * edge.out)


def crossed_edges(signs, candidates):
    for start, axis in candidates:
        if signs.get(moved(start, axis, 1), signs[start]) != signs[start]:
            yield Edge(start, axis, 1 if signs[start] else -1)


def edges_in_order(signs):
    return crossed_edges(signs, itertools.product(POINTS, range(3)))


class Height(SimpleNamespace):
    def __bool__(self):
        return self is not NONE


NONE = Height(miss=0, roughness=0, material=0)
NONE.W = NONE.E = NONE.N = NONE.S = NONE


class Column:
    def __init__(self, x, z):
        self.x, self.z, self.bottom, self.heights = x, z, 0, []

    def top(self):
        return self.bottom ^ len(self.heights) % 2

    def is_like(self, other):
        return (self.bottom, len(self.heights)) == (other.bottom, len(other.heights))


def read_height(stream, column, guide):
    lowest = column.heights[-1].y // 512 * 512 + 512 if column.heights else 0
    if not guide:
        y, twist, miss = stream.bits(14), 0, 64
    else:
        if guide.column.z == column.z:
            corner, other, ahead, behind = guide.N, guide.N.E, guide.N.E.E, guide.W
        else:
            corner, other, ahead, behind = guide.W, guide.W.S, guide.E, guide.N
        if other:
            plane = guide.y + other.y - corner.y
            expected = 8 * (guide.miss + other.miss + corner.miss + ahead.miss)
            r = stream.residual("PLANE_HEIGHT", expected)
            y = clamp(plane + div(guide.twist + other.twist, 2), lowest, 16384) + r
            twist, miss = y - plane, abs(r)
        else:
            slope = guide.y - behind.y if behind else 0
            doubt = abs(slope) // 16 if behind else 128
            r = stream.residual("LINE_HEIGHT", 32 * (2 * guide.miss + doubt))
            y, twist, miss = clamp(guide.y + slope, lowest, 16384) + r, 0, abs(r) // 2
    require(lowest <= y < 16384 and y % 512)
    edge = Edge((column.x, y // 512, column.z), 1, 1 if column.top() else -1)
    links = dict.fromkeys("WENS", NONE)
    column.heights.append(Height(y=y, twist=twist, miss=miss, column=column, edge=edge, **links))


def read_column(stream, column, west, north, north_east):
    context = west.is_like(north) + 2 * north.is_like(north_east) + 4 * bool(west.heights)
    like = None
    if not stream.flag("UNLIKE_WEST", context):
        like = west
    elif not west.is_like(north) and not stream.flag("UNLIKE_NORTH"):
        like = north
    if like:
        column.bottom = like.bottom
        for guide in like.heights:
            read_height(stream, column, guide)
        return
    column.bottom = stream.flag("BOTTOM", west.bottom)
    while stream.flag(
        "MORE", (len(column.heights) < len(west.heights)) + 2 * (column.top() == west.top())
    ):
        k = stream.residual("GUIDE", 32)
        other = west if k > 0 else north
        number = 2 * (abs(k) - 1) + (other.bottom != column.top())
        require(k == 0 or number < len(other.heights))
        read_height(stream, column, other.heights[number] if k else NONE)


def join(near, far, axis):
    """Links the heights, and yields the stacks."""
    ends = [NONE, *sorted(near.heights + far.heights, key=lambda height: height.y), NONE]
    signs = {near: near.bottom, far: far.bottom}
    for below, above in zip(ends, ends[1:]):
        if below:
            signs[below.column] ^= 1
        if signs[near] != signs[far]:
            is_slope = bool(below and above and below.column is not above.column)
            if is_slope:
                a, b = (below, above) if below.column is near else (above, below)
                setattr(a, "S" if axis else "E", b)
                setattr(b, "N" if axis else "W", a)
            yield near, axis, 1 if signs[near] else -1, below, above, is_slope


def read_height_parts(stream, height, previous):
    def rise(before, after):
        if before and after:
            return after.y - before.y
        return 2 * (height.y - before.y) if before else 2 * (after.y - height.y) if after else 0

    a = height.W or height.N or previous
    b = height.N or a
    vector = -rise(height.W, height.E), 1024, -rise(height.N, height.S)
    guess = direction([height.edge.out * v for v in vector])
    expected = (a.roughness + b.roughness) // 2
    is_inner = height.W and height.E and height.N and height.S
    context = "INNER_NORMAL" if is_inner else "OUTER_NORMAL"
    normal, height.direction, miss = stream.normal(context, height.edge, guess, expected)
    height.roughness = ((miss if is_inner else miss // 2) + expected) // 2
    height.material = stream.material(a.material, b.material)
    return Crossing(height.y % 512, normal, height.material)


Knot = namedtuple("Knot", "y step direction roughness material")


def read_knot(stream, edge, a, b, is_slope):
    def chord(k):
        total = [p + q for p, q in zip(k.direction, guess)]
        lean = div(edge.out * (y - k.y) * total[1], max(edge.out * total[edge.axis], 16))
        return clamp(k.step - lean, -512, 1024)

    y = 512 * edge.start[1]
    part, whole = (y - a.y, b.y - a.y) if b.y != a.y else (0, 1)
    guess = between(a.direction, b.direction, part, whole)
    rough = (a.roughness + b.roughness) // 2
    if is_slope:
        kind, total = "SLOPE", a.step * (whole - part) + b.step * part + whole // 2
    else:
        guess = direction(guess)
        kind, total = "WALL", chord(a) * (whole - part) + chord(b) * part
    step, r = stream.step(kind + "_STEP", div(total, whole), 4 * rough + 32)
    normal, way, miss = stream.normal(kind + "_NORMAL", edge, guess, rough + 2 * abs(r))
    material = stream.material(a.material, b.material)
    return Knot(y, step, way, (miss + a.roughness) // 2, material), Crossing(step, normal, material)


def read_stack(stream, near, axis, out, below, above, is_slope):
    def knot(h):
        return h and Knot(h.y, 512 * (h.column is not near), h.direction, h.roughness, h.material)

    a = knot(below) or knot(above)
    for y in range(below.y // 512 + 1 if below else 0, above.y // 512 + 1 if above else 33):
        edge = Edge((near.x, y, near.z), axis, out)
        a = a or Knot(0, 256, along(edge), 256, 0)
        a, crossing = read_knot(stream, edge, a, knot(above) or a, is_slope)
        yield edge, crossing


def read_contour(stream):
    columns, stacks = {}, {0: [], 2: []}
    for z, x in itertools.product(range(33), repeat=2):
        west = columns.get((x - 1, z)) or columns.get((0, z - 1)) or Column(0, 0)
        north, north_east = (columns.get((at, z - 1), west) for at in (x, min(x + 1, 32)))
        column = columns[x, z] = Column(x, z)
        read_column(stream, column, west, north, north_east)
        if x > 0:
            stacks[0] += join(west, column, 0)
        if z > 0:
            stacks[2] += join(north, column, 2)

    heights = [height for column in columns.values() for height in column.heights]
    crossings = {h.edge: read_height_parts(stream, h, p) for p, h in zip([NONE, *heights], heights)}
    for stack in stacks[0] + stacks[2]:
        crossings.update(read_stack(stream, *stack))
    signs = {
        (x, y, z): columns[x, z].bottom ^ sum(h.y < 512 * y for h in columns[x, z].heights) % 2
        for x, y, z in POINTS
    }
    return Contour(signs, {edge: crossings[edge] for edge in edges_in_order(signs)})


Entry = namedtuple("Entry", "at direction miss material")


def place(edge, step):
    return moved([512 * v for v in edge.start], edge.axis, step)


class Scattered:
    def __init__(self, stream):
        self.stream, self.entries = stream, []

    def nearest(self, edge, step):
        at = place(edge, step)
        return min(
            reversed(self.entries[-64:]),
            key=lambda entry: sum(abs(p - q) for p, q in zip(entry.at, at)),
            default=Entry(at, along(edge), 512, 0),
        )

    def new(self, edge):
        near = self.nearest(edge, 256)
        expected = (near.miss + 512) // 2
        normal, way, miss = self.stream.normal("NEW_NORMAL", edge, near.direction, expected)
        total = [edge.out * (p + q) for p, q in zip(near.direction, way)]
        distance = sum(t * (p - q) for t, p, q in zip(total, near.at, place(edge, 256)))
        across = max(total[edge.axis], 16)
        guess = 256 + div(distance, across)
        step, _ = self.stream.step("NEW_STEP", guess, (miss + 32) * 127 // across)
        material = self.stream.material(near.material, near.material)
        self.entries.append(Entry(place(edge, step), way, miss, material))
        return Crossing(step, normal, material)

    def changed(self, edge, old):
        near = self.nearest(edge, old.step)
        guess, expected = unfold(*old.normal), (near.miss + 512) // 2
        normal, way, miss = self.stream.normal("CHANGED_NORMAL", edge, guess, expected)
        step, _ = self.stream.step("CHANGED_STEP", old.step, 2 * miss)
        material = self.stream.material(old.material, near.material)
        self.entries.append(Entry(place(edge, step), way, miss, material))
        return Crossing(step, normal, material)


def read_face(stream, face, primary):
    """The face's points are (u, v, 0) on the chunk's axes."""
    u_axis, v_axis = FACE_AXES[face]

    def point(u, v):
        return moved(moved((0, 0, 0), u_axis, u), v_axis, v)

    def coarse(u, v):
        return primary.signs[moved(point(u // 2, v // 2), face // 2, face % 2 * 32)]

    signs = {}
    for v, u in itertools.product(range(65), repeat=2):
        if u % 2 == v % 2 == 0:
            signs[point(u, v)] = coarse(u, v)
        else:
            around = sum(coarse(u + a, v + b) for a in (0, 1) for b in (0, 1))
            before = signs.get(point(u - 1, v), 0) + 2 * signs.get(point(u, v - 1), 0)
            signs[point(u, v)] = stream.flag("FACE_SIGN", 4 * around + before)
    order = itertools.product(range(65), (u_axis, v_axis), range(65))
    edges = crossed_edges(signs, ((point(u, v), axis) for v, axis, u in order))
    scattered = Scattered(stream)
    return Contour(signs, {edge: scattered.new(edge) for edge in edges})


def decode_contour(data):
    stream = Stream(data)
    contour = read_contour(stream)
    stream.finish()
    return contour


def decode_patch(data, old):
    stream = Stream(data)
    xs, ys, zs = box = [range(stream.bits(6), stream.bits(6)) for _ in range(3)]
    require(all(max(side.start, side.stop) <= 33 for side in box))
    flipped = {}
    for y, z, x in itertools.product(ys, zs, xs):
        before = (x - 1, y, z), (x, y, z - 1), (x, y - 1, z)
        context = sum(flipped.get(point, 0) << i + 1 for i, point in enumerate(before))
        flipped[x, y, z] = stream.flag("FLIPPED", old.signs[x, y, z] + context)
    signs = {point: sign ^ flipped.get(point, 0) for point, sign in old.signs.items()}

    scattered, crossings, last = Scattered(stream), {}, 0
    for edge in edges_in_order(signs):
        crossing = old.crossings.get(edge)
        if not crossing:
            crossing, last = scattered.new(edge), 1
        elif edge.start in flipped and (last := stream.flag("CHANGED", last)):
            crossing = scattered.changed(edge, crossing)
        crossings[edge] = crossing
    stream.finish()
    return Contour(signs, crossings)


def decode_chunk(data):
    """Returns the mask, the inset's width, the primary, and the faces by number."""
    stream = Stream(data)
    mask, width = stream.bits(6), stream.bits(10)
    require(width <= 512)
    primary = read_contour(stream)
    masked = (face for face in range(6) if mask >> face & 1)
    faces = {face: read_face(stream, face, primary) for face in masked if stream.bits(1)}
    stream.finish()
    return mask, width, primary, faces
