using System.Numerics;

namespace Terraind.Tests;

/// <summary>Holds a view's chunks as a game does, and checks each commit.</summary>
internal sealed class Scene(View view, double radius)
{
    public Dictionary<ChunkKey, Chunk> Chunks { get; } = [];

    public Commit? Last { get; private set; }

    public IEnumerable<string> Etags => Chunks.Values.Select(chunk => chunk.Etag).Order();

    public static IEnumerable<(Vec3 A, Vec3 B, Vec3 C)> Triangles(MeshData mesh, Vec3 origin) =>
        mesh.Indices.Select(index => origin + mesh.Positions[index]).Chunk(3).Select(at => (at[0], at[1], at[2]));

    /// <summary>The share of the triangles whose winding agrees with their first corner's normal.</summary>
    public static double Agreement(MeshData mesh) => mesh.Indices.Chunk(3).Average(corners =>
    {
        Vector3 a = mesh.Positions[corners[0]], b = mesh.Positions[corners[1]], c = mesh.Positions[corners[2]];
        return Vector3.Dot(Vector3.Cross(b - a, c - a), mesh.Normals[corners[0]]) > 0 ? 1.0 : 0.0;
    });

    public void Apply(Commit commit)
    {
        That(commit.Removed.All(Chunks.Remove));
        That(commit.Added.All(chunk => chunk.Mesh.Indices.Length > 0 && Chunks.TryAdd(chunk.Key, chunk)));
        Last = commit;
    }

    public async Task SettleAsync(Vec3 position, long revision = 0)
    {
        while (Last is not { Settled: true } || Last.Position != position || Last.Revision < revision)
        {
            Apply(await view.TakeAsync());
        }
        CheckForCracks();
    }

    /// <summary>Within the radius, each edge must be used as often in one direction as in the other.</summary>
    public void CheckForCracks()
    {
        var edges = new Dictionary<(Vec3 From, Vec3 To), int>();
        foreach ((Vec3 a, Vec3 b, Vec3 c) in Chunks.Values.SelectMany(chunk => Triangles(chunk.Mesh, chunk.Origin)))
        {
            foreach ((Vec3 from, Vec3 to) in new[] { (a, b), (b, c), (c, a) })
            {
                edges[(from, to)] = edges.GetValueOrDefault((from, to)) + 1;
            }
        }
        That(edges.Count > 0);
        int cracks = edges.Keys
            .Where(edge => IsNear(edge.From) && IsNear(edge.To))
            .Count(edge => edges.GetValueOrDefault((edge.To, edge.From)) != edges[edge]);
        Equal(cracks, 0);
    }

    private bool IsNear(Vec3 point) => (point - Last!.Position).Length < radius;
}
