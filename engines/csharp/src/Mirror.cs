using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;

namespace Terraind;

/// <summary>
/// A left-handed client's z is the daemon's −z. The generated <c>Mirrored</c> methods negate it in
/// points and directions. These are the values for which that is not enough. Each conversion is its
/// own inverse, so it serves both arguments and results.
/// </summary>
internal static class Mirror
{
    // Farther than any world reaches.
    private const double Far = 1e12;

    // The magic, and then zlib's header: see proto/prefab.md.
    private const int PrefabPrefixBytes = 10;

    public static Vec3 Min(Vec3 min, Vec3 max) => new(min.X, min.Y, 0 - max.Z);

    public static Vec3 Max(Vec3 min, Vec3 max) => new(max.X, max.Y, 0 - min.Z);

    // A box with one corner is open on the other side, and its image needs both corners to say so.
    public static Vec3? Min(Vec3? min, Vec3? max) => (min ?? max) is null ? null : Min(OrLowest(min), OrHighest(max));

    public static Vec3? Max(Vec3? min, Vec3? max) => (min ?? max) is null ? null : Max(OrLowest(min), OrHighest(max));

    /// <summary>A copy has the samples at its low corner and not those at its high one, in either hand.</summary>
    public static Vec3 CopyCorner(Vec3 corner, Vec3 opposite, double cellSize)
    {
        // The daemon forgives the rounding of a float in the same way: see cells_of().
        double cells = opposite.Z / cellSize;
        double firstSample = Math.Ceiling(cells - Math.Clamp(Math.Abs(cells) / (1 << 23), 1e-6, 0.01));
        return new(corner.X, corner.Y, (1 - firstSample) * cellSize);
    }

    /// <summary>The image of a prefab's low corner is at its other end along z.</summary>
    public static Vec3? PasteCorner(Brush paste, double cellSize)
    {
        if (paste.At is not { } at || paste.Data is not { } prefab)
        {
            return paste.At?.Mirrored();
        }
        double depth = (SamplesAlongZ(prefab, paste.Turns ?? 0) - 1.0) * cellSize;
        return new Vec3(at.X, at.Y, 0 - (at.Z + depth));
    }

    /// <summary>Swaps the bits of the faces −z and +z.</summary>
    public static int Mask(int mask) => (mask & ~48) | ((mask & 16) << 1) | ((mask & 32) >> 1);

    public static T[] Map<T>(this IReadOnlyList<T> items, Func<T, T> mirror)
    {
        var images = new T[items.Count];
        for (int i = 0; i < images.Length; i++)
        {
            images[i] = items[i] is { } item ? mirror(item) : items[i];
        }
        return images;
    }

    private static Vec3 OrLowest(Vec3? corner) => corner ?? new Vec3(-Far, -Far, -Far);

    private static Vec3 OrHighest(Vec3? corner) => corner ?? new Vec3(Far, Far, Far);

    private static uint SamplesAlongZ(byte[] prefab, int turns)
    {
        try
        {
            using var packed = new MemoryStream(prefab) { Position = PrefabPrefixBytes };
            using var head = new BinaryReader(new DeflateStream(packed, CompressionMode.Decompress));
            (uint x, _, uint z) = (head.ReadUInt32(), head.ReadUInt32(), head.ReadUInt32());
            return turns % 2 == 0 ? z : x;
        }
        catch (Exception damage) when (damage is IOException or InvalidDataException)
        {
            // The daemon will refuse it, and say what is wrong.
            return 1;
        }
    }
}
