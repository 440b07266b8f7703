namespace Terraind.Tests;

/// <summary>A left-handed client and a right-handed one must agree on all but the sign of z.</summary>
internal static class HandednessTests
{
    public static async Task ShapesAndQueriesAreMirrored()
    {
        using Daemon daemon = await Daemon.StartAsync();
        (TerrainClient left, TerrainClient right) = await ConnectAsync(daemon);
        Watch watch = await left.WatchAsync(new Vec3(0, 0, 90), new(20, 40, 110));

        // A third of a turn about (1, 1, 1) takes x to y, y to z and z to x.
        var center = new Vec3(10, 20, 100);
        Shape box = Shape.Box(center, new(6.5, 2.5, 4.5), new Quat(0.5, 0.5, 0.5, 0.5));
        await left.EditAsync([Brush.Add(box)]);
        Hit hit = (await left.RayAsync(new(10, 20, 80), new(0, 0, 1), 50)).Hit!;
        Near(hit.Position, new(10, 20, 97.5));
        Near(hit.Normal, new(0, 0, -1));
        Near(await left.HeightAsync(10, 100), 26.5);
        Near(await right.HeightAsync(10, -100), 26.5);
        RaysResult batch = await left.RaysAsync([new RayRow(10, 20, 120, 0, 0, -1, 50)]);
        Near(batch.Results[0].Hit!.Position, new(10, 20, 102.5));
        Near((await left.SweepAsync(new(10, 20, 80), new(0, 0, 1), 50, 1)).Hit!.T, 16.5);
        That((await left.SampleAsync([center, Flip(center)])).Solid is [true, false]);

        // An eighth of a turn about x dips the beam's far end.
        var tilt = new Quat(Math.Sin(Math.PI / 8), 0, 0, Math.Cos(Math.PI / 8));
        var beam = new Solid(Shape.Box(new(0, 50, 0), new(1, 1, 20), tilt));
        var ray = new RayArgs(new(0, 99, 10), new(0, -1, 0), 99) { Shapes = [beam] };
        Near((await left.RayAsync(ray)).Hit!.Position.Y, 40 + Math.Sqrt(2));

        Change change = await watch.TakeAsync();
        LogEntry entry = (await left.LogAsync()).Entries.Single();
        That(change is { Min.Z: > 90 and < 98, Max.Z: > 102 and < 110 });
        Equal((entry.Min, entry.Max), (change.Min, change.Max));
        Shape logged = entry.Brushes[0].Shape!;
        Equal((logged.Center, logged.HalfSize, logged.Rotation), (center, box.HalfSize, box.Rotation));
        Equal(box.Center, center);
    }

    public static async Task ABoxWithOneCornerIsMirrored()
    {
        using Daemon daemon = await Daemon.StartAsync();
        (TerrainClient left, _) = await ConnectAsync(daemon);
        await left.DigAsync(new(0, 0, 50), 2);
        await left.DigAsync(new(0, 0, -50), 2);
        Equal((await left.LogAsync(new LogArgs { Min = new(-9, -9, 0) })).Entries.Single().Revision, 1);
        await left.RevertAsync(new Selection { Max = new(9, 9, 0) });
        Near(await left.HeightAsync(0, -50), 0.5);
        Near(await left.HeightAsync(0, 50), -2);
    }

    public static async Task PrefabsKeepTheirLowCorner()
    {
        using Daemon daemon = await Daemon.StartAsync("[world]\nsource = empty\ncell_size = 0.3\n");
        (TerrainClient left, TerrainClient right) = await ConnectAsync(daemon);
        static Vec3 Cells(double x, double y, double z) => new Vec3(x, y, z) * 0.3;
        async Task<bool> IsSolidAsync(Vec3 point) => (await left.SampleAsync([point])).Solid[0];

        // The prefab has 4 × 1 × 9 samples, of which only that at its low corner is solid.
        await left.EditAsync([Brush.Add(Shape.Sphere(Cells(10, 0, 20), 0.2))]);
        byte[] prefab = (await left.CopyAsync(Cells(10, 0, 20), Cells(14, 1, 29))).Data;
        That(prefab.SequenceEqual((await right.CopyAsync(Cells(10, 0, -28), Cells(14, 1, -19))).Data));

        // From above, x runs right and z up. So turns to the left take that corner round the others.
        Vec3[] corners = [Cells(0, 0, 0), Cells(8, 0, 0), Cells(3, 0, 8), Cells(0, 0, 3)];
        for (int turns = 0; turns < 4; turns++)
        {
            Vec3 at = Cells(100 * turns, 50, 70);
            await left.EditAsync([Brush.Paste(prefab, at, turns)]);
            That(await IsSolidAsync(at + corners[turns]), $"the corner is in its place after {turns} turns");
            Near((await left.LogAsync()).Entries[^1].Brushes[0].At!.Value, at);
        }
        await Fails(left.EditAsync([Brush.Paste([1, 2, 3], default)]), ErrorCode.BadRequest, "prefab");
        await Fails(left.EditAsync([Brush.Paste([.. prefab[..10], 255, 255, 255], default)]), ErrorCode.BadRequest);
    }

    public static async Task ChunksAreMirrored()
    {
        using Daemon daemon = await Daemon.StartAsync(Daemon.Hills);
        (TerrainClient left, TerrainClient right) = await ConnectAsync(daemon);
        var args = new ChunkArgs(new(2, 1, -1, 3)) { Mask = 1 + 16 };
        Chunk image = await left.ChunkAsync(args);
        Chunk chunk = await right.ChunkAsync(new ChunkArgs(new(2, 1, -1, -4)) { Mask = 1 + 32 });
        Equal((image.Key, image.Mask, image.Etag, image.Origin), (args.Key, 17, chunk.Etag, new Vec3(64, -64, 192)));
        That(image.Mesh.Indices.Length > 0);
        var flipped = Scene.Triangles(chunk.Mesh, chunk.Origin).Select(t => (Flip(t.A), Flip(t.C), Flip(t.B)));
        That(Scene.Triangles(image.Mesh, image.Origin).SequenceEqual(flipped));
        That(image.Mesh.Normals.SequenceEqual(chunk.Mesh.Normals.Select(normal => normal with { Z = -normal.Z })));
        args.Etag = image.Etag;
        That(await left.ChunkAsync(args) is { Unchanged: true, Mesh.Indices: [] });
    }

    public static async Task DebrisIsMirrored()
    {
        using Daemon daemon = await Daemon.StartAsync();
        (TerrainClient left, _) = await ConnectAsync(daemon);
        await left.EditAsync([Brush.Add(Shape.Capsule(new(0, 0, 40), new(0, 16, 56), 2, material: "sand"))]);
        EditResult cut = await left.EditAsync(
            new EditArgs([Brush.Subtract(Shape.Sphere(new(0, 4, 44), 4))]) { Loose = 1000 });
        Piece piece = cut.Pieces!.Single();
        That(piece.Min.Z < piece.Center.Z && piece.Center.Z < piece.Max.Z && piece.Min.Z > 40);
        Near(piece.Center + piece.Mesh!.Positions.MaxBy(position => position.Y), new(0, 18, 56), within: 1);
        That(Scene.Agreement(piece.Mesh) > 0.9);
        Equal(piece.Mesh.Colors[0].R, left.Info.Materials["sand"].Color.Red);
    }

    private static Vec3 Flip(Vec3 point) => new(point.X, point.Y, -point.Z);

    private static async Task<(TerrainClient Left, TerrainClient Right)> ConnectAsync(Daemon daemon) =>
        (await daemon.ConnectAsync("edit", options => options.LeftHanded = true), await daemon.ConnectAsync("edit"));
}
