using System;
using System.Numerics;

namespace Terraind;

/// <summary>An sRGB colour in four bytes, laid out as Unity's <c>Color32</c> is.</summary>
public readonly record struct Rgba(byte R, byte G, byte B, byte A)
{
    /// <summary>Red.</summary>
    public byte R { get; } = R;

    /// <summary>Green.</summary>
    public byte G { get; } = G;

    /// <summary>Blue.</summary>
    public byte B { get; } = B;

    /// <summary>Alpha, which is 255 for every material.</summary>
    public byte A { get; } = A;
}

/// <summary>Indexed triangles. The arrays are yours: the library never uses them again.</summary>
public sealed class MeshData
{
    /// <summary>Position units along a chunk's side: see docs/geometry.md.</summary>
    internal const int ChunkUnits = 32768;

    internal unsafe MeshData(Native.Chunk* chunk, Rgba[] palette, bool isMirrored)
    {
        int count = chunk->Unchanged != 0 ? 0 : chunk->VertexCount;
        Positions = new Vector3[count];
        Normals = new Vector3[count];
        Materials = new byte[count];
        double unit = chunk->Unit;
        for (int i = 0; i < count; i++)
        {
            ushort* at = chunk->Positions + (3 * i);
            int z = isMirrored ? ChunkUnits - at[2] : at[2];
            Positions[i] = new Vector3((float)(at[0] * unit), (float)(at[1] * unit), (float)(z * unit));
            Normals[i] = DecodeNormal(chunk->Normals[2 * i], chunk->Normals[(2 * i) + 1], isMirrored);
            Materials[i] = chunk->Materials[i];
        }
        Indices = new int[count == 0 ? 0 : 3 * chunk->TriangleCount];
        for (int i = 0; i < Indices.Length; i++)
        {
            Indices[i] = chunk->Indices[i];
        }
        if (isMirrored)
        {
            ReverseTriangles();
        }
        Colors = Paint(palette);
    }

    /// <summary>Reads the protocol's <c>Debris</c>.</summary>
    internal MeshData(Reader reader)
    {
        for (int left = reader.BeginMap(); left > 0; left--)
        {
            switch (reader.ReadText())
            {
                case "positions":
                    Positions = ToVectors(reader.ReadBytes());
                    break;
                case "normals":
                    Normals = ToVectors(reader.ReadBytes());
                    break;
                case "materials":
                    Materials = reader.ReadBytes();
                    break;
                case "indices":
                    byte[] bytes = reader.ReadBytes();
                    Indices = new int[bytes.Length / 12 * 3];
                    Buffer.BlockCopy(bytes, 0, Indices, 0, 4 * Indices.Length);
                    break;
                default:
                    reader.Skip();
                    break;
            }
        }
        int count = Positions.Length;
        if (Normals.Length != count || Materials.Length != count || Array.Exists(Indices, i => (uint)i >= count))
        {
            throw Reader.Malformed("a mesh whose arrays agree");
        }
        Colors = Paint(reader.Palette);
    }

    /// <summary>
    /// Metres from a chunk's <see cref="Chunk.Origin"/>, or from a piece's <see cref="Piece.Center"/>.
    /// </summary>
    public Vector3[] Positions { get; } = [];

    /// <summary>A unit vector for each vertex, out of the solid.</summary>
    public Vector3[] Normals { get; } = [];

    /// <summary>The <see cref="MaterialInfo.Id"/> of each vertex's material.</summary>
    public byte[] Materials { get; } = [];

    /// <summary>The colour of each vertex's material.</summary>
    public Rgba[] Colors { get; }

    /// <summary>
    /// Three for each triangle. For its corners a, b and c, (b − a) × (c − a) points into the air. That
    /// is counter-clockwise in a right-handed engine, and clockwise in a left-handed one such as Unity.
    /// </summary>
    public int[] Indices { get; } = [];

    /// <summary>Works in place, since a mesh is only ever a result, which nobody has seen yet.</summary>
    internal MeshData Mirrored(double _)
    {
        for (int i = 0; i < Positions.Length; i++)
        {
            Positions[i].Z = -Positions[i].Z;
            Normals[i].Z = -Normals[i].Z;
        }
        ReverseTriangles();
        return this;
    }

    /// <summary>The two numbers are octahedral: see proto/README.md.</summary>
    private static Vector3 DecodeNormal(sbyte a, sbyte b, bool isMirrored)
    {
        float x = a, y = b, z = 127 - Math.Abs(x) - Math.Abs(y);
        if (z < 0)
        {
            x += x < 0 ? -z : z;
            y += y < 0 ? -z : z;
        }
        return Vector3.Normalize(new Vector3(x, y, isMirrored ? -z : z));
    }

    private static Vector3[] ToVectors(byte[] bytes)
    {
        var vectors = new Vector3[bytes.Length / 12];
        float Float(int index) => BitConverter.ToSingle(bytes, 4 * index);
        for (int i = 0; i < vectors.Length; i++)
        {
            vectors[i] = new Vector3(Float(3 * i), Float((3 * i) + 1), Float((3 * i) + 2));
        }
        return vectors;
    }

    private Rgba[] Paint(Rgba[] palette) => Array.ConvertAll(Materials, id => palette[id]);

    private void ReverseTriangles()
    {
        for (int i = 0; i < Indices.Length; i += 3)
        {
            (Indices[i + 1], Indices[i + 2]) = (Indices[i + 2], Indices[i + 1]);
        }
    }
}
