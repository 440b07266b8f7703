namespace Terraind;

/// <summary>Names a chunk. Its low corner is (X, Y, Z) times its width.</summary>
public readonly record struct ChunkKey(int Lod, int X, int Y, int Z)
{
    /// <summary>The level of detail, from 0, the finest, to 12. Each is twice as wide as the last.</summary>
    public int Lod { get; } = Lod;

    /// <summary>In chunks of that level.</summary>
    public int X { get; } = X;

    /// <summary>In chunks of that level.</summary>
    public int Y { get; } = Y;

    /// <summary>In chunks of that level.</summary>
    public int Z { get; } = Z;

    internal ChunkKey Mirrored() => new(Lod, X, Y, -1 - Z);
}

/// <summary>Which chunk to fetch, and from which revision.</summary>
public sealed class ChunkArgs(ChunkKey key)
{
    /// <summary>The chunk to fetch.</summary>
    public ChunkKey Key { get; set; } = key;

    /// <summary>The faces with a finer neighbour: 1, 2, 4, 8, 16 and 32 for −x, +x, −y, +y, −z and +z.</summary>
    public int Mask { get; set; }

    /// <summary>That of a copy that you hold. If it still matches, no mesh is sent.</summary>
    public string? Etag { get; set; }

    /// <summary>Answer from this revision or a later one.</summary>
    public long? MinRevision { get; set; }

    /// <summary>Answer from exactly this revision. It overrides <see cref="MinRevision"/>.</summary>
    public long? AtRevision { get; set; }

    internal Native.ChunkQuery ToNative(bool isMirrored) => new()
    {
        Key = isMirrored ? Key.Mirrored() : Key,
        Mask = isMirrored ? Mirror.Mask(Mask) : Mask,
        MomentKind = AtRevision is null ? Native.MomentKind.AtLeast : Native.MomentKind.Exactly,
        Revision = AtRevision ?? MinRevision ?? 0,
    };
}

/// <summary>The surface in a cube of 32×32×32 cells.</summary>
public sealed class Chunk
{
    internal unsafe Chunk(Native.Chunk* chunk, Rgba[] palette, bool isMirrored)
    {
        Key = isMirrored ? chunk->Key.Mirrored() : chunk->Key;
        Mask = isMirrored ? Mirror.Mask(chunk->Mask) : chunk->Mask;
        Revision = chunk->Revision;
        Etag = Native.FromText(chunk->Etag);
        Unchanged = chunk->Unchanged != 0;
        Width = chunk->Unit * MeshData.ChunkUnits;
        Mesh = new MeshData(chunk, palette, isMirrored);
    }

    /// <summary>Its level and place.</summary>
    public ChunkKey Key { get; }

    /// <summary>The faces that are stitched to finer neighbours, as in <see cref="ChunkArgs.Mask"/>.</summary>
    public int Mask { get; }

    /// <summary>The revision that it was made from.</summary>
    public long Revision { get; }

    /// <summary>A hash of the key, mask and mesh, which holds across restarts and daemons.</summary>
    public string Etag { get; }

    /// <summary>Whether <see cref="ChunkArgs.Etag"/> matched, so that the mesh is empty. Never in a view.</summary>
    public bool Unchanged { get; }

    /// <summary>The cube's low corner, in metres. The mesh's positions count from here.</summary>
    public Vec3 Origin => new Vec3(Key.X, Key.Y, Key.Z) * Width;

    /// <summary>The length of the cube's side, in metres.</summary>
    public double Width { get; }

    /// <summary>Its triangles.</summary>
    public MeshData Mesh { get; }
}
