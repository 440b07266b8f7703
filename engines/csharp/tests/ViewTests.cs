namespace Terraind.Tests;

internal static class ViewTests
{
    private static readonly Vec3 Start = new(3, 5, 8);

    public static async Task MeshesAreReadyToDrawInEitherHandAndFormat()
    {
        using Daemon daemon = await Daemon.StartAsync(Daemon.Hills);
        var far = new Vec3(4_000_003, 5, -3_000_008);
        foreach ((bool isLeft, bool isLattice) in new[] { (false, true), (true, true), (true, false) })
        {
            TerrainClient client = await daemon.ConnectAsync(
                "read", options => (options.LeftHanded, options.Lattice) = (isLeft, isLattice));
            var scene = new Scene(await client.ViewAsync(new ViewArgs(far, 60) { Near = 8 }), 60);
            await scene.SettleAsync(far);
            That(scene.Last!.FineRadius >= 8 && scene.Chunks.Values.Any(chunk => chunk.Mask != 0));
            That(scene.Chunks.Values.Average(chunk => Scene.Agreement(chunk.Mesh)) > 0.95);

            Chunk chunk = scene.Chunks.Values.Where(each => each.Key.Lod == 0).MaxBy(each => each.Mesh.Indices.Length)!;
            MeshData mesh = chunk.Mesh;
            That(mesh.Normals.All(normal => Math.Abs(normal.Length() - 1) < 1e-5));
            var colors = client.Info.Materials.Values.ToDictionary(material => material.Id, material => material.Color);
            var painted = mesh.Colors.Select(color => new Rgb(color.R, color.G, color.B));
            That(painted.SequenceEqual(mesh.Materials.Select(id => colors[id])));
            foreach ((Vec3 a, Vec3 b, Vec3 c) in Scene.Triangles(mesh, chunk.Origin).Where((_, i) => i % 200 == 0))
            {
                Vec3 middle = (a + b + c) * (1.0 / 3), up = new(0, 1e-3, 0);
                Near((await client.RayAsync(middle + up, up * -1, 1)).Hit!.Position, middle, within: 1e-3);
            }
        }
    }

    public static async Task AGameThatTakesCommitsAtAnyPaceSeesNoCrack()
    {
        using Daemon daemon = await Daemon.StartAsync(Daemon.Hills);
        TerrainClient editor = await daemon.ConnectAsync("edit");
        TerrainClient player = await daemon.ConnectAsync("view", options => options.LeftHanded = true);
        View view = await player.ViewAsync(new ViewArgs(Start, 40) { Near = 8 });
        var scene = new Scene(view, 40);
        var random = new Random(1);
        Vec3 position = Start;
        for (int step = 1; step <= 40; step++)
        {
            position += new Vec3(random.Next(-6, 12), 0, random.Next(-12, 6));
            view.Move(position);
            await editor.DigAtAsync(position.X, -position.Z);
            if (random.Next(4) == 0)
            {
                scene.Apply(await view.TakeAsync());
                scene.CheckForCracks();
            }
        }
        await scene.SettleAsync(position, revision: 40);
    }

    public static async Task APausedGameGetsOneCommitOfOneViewsSize()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient client = await daemon.ConnectAsync("view");
        View paused = await client.ViewAsync(Start, 100), playing = await client.ViewAsync(Start, 100);
        Scene behind = new(paused, 100), current = new(playing, 100);
        await behind.SettleAsync(Start);
        int held = behind.Chunks.Count;
        Vec3 position = Start;
        for (int step = 0; step < 10; step++)
        {
            position += new Vec3(4096, 0, 0);
            paused.Move(position);
            playing.Move(position);
            await current.SettleAsync(position);
        }
        That(paused.TryTake(out Commit? commit));
        Equal(commit.Removed.Count, held);
        That(commit.Added.Count <= current.Chunks.Count);
        behind.Apply(commit);
        await behind.SettleAsync(position);
        That(behind.Etags.SequenceEqual(current.Etags));
    }

    public static async Task AViewStaysWithinItsToken()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient backend = await daemon.ConnectAsync("edit", options => options.LeftHanded = true);
        var box = new BoxRow(0, 0, 0, 50, 50, 60);
        string token = (await backend.GrantAsync(new GrantArgs("ann") { Box = box, MaxViews = 1, MaxNear = 20 })).Token;
        TerrainClient player = await daemon.ConnectAsync(
            "view", options => (options.Token, options.LeftHanded) = (token, true));
        Equal(player.Info.Player!.Box, box);
        for (int round = 0; round < 3; round++)
        {
            using View view = await player.ViewAsync(Start, 40);
            var scene = new Scene(view, 40);
            await scene.SettleAsync(Start);
            await Fails(player.ViewAsync(Start, 40), ErrorCode.Unauthorized, "max_views");
            view.Move(new(3, 5, -8));
            await Fails(view.TakeAsync(), ErrorCode.Unauthorized, "box");
            view.Move(new(40, 5, 55), radius: 45);
            await scene.SettleAsync(new(40, 5, 55));
            await Eventually(() => view.Error is null);

            // A view ends, and frees its place, whatever its last move was.
            view.Move(round == 0 ? new(double.NaN, 0, 0) : new(3, 5, -8));
        }
    }

    public static async Task NewColoursAndNewGroundReplaceTheChunks()
    {
        using Daemon daemon = await Daemon.StartAsync();
        View view = await (await daemon.ConnectAsync("view")).ViewAsync(Start, 40);
        var scene = new Scene(view, 40);
        async Task TakeUntilAsync(Func<Chunk, bool> holds)
        {
            while (scene.Last is not { Settled: true } || !scene.Chunks.Values.All(holds))
            {
                scene.Apply(await view.TakeAsync());
                scene.CheckForCracks();
            }
        }
        await scene.SettleAsync(Start);
        await daemon.RestartAsync(Daemon.Plane + "[material.grass]\ncolor = 1 2 3\n");
        await TakeUntilAsync(chunk => chunk.Mesh.Colors[0] == new Rgba(1, 2, 3, 255));
        await daemon.RestartAsync("[world]\nsource = plane\ncell_size = 2\n[plane]\nheight = 9\n");
        await TakeUntilAsync(chunk => Math.Abs(chunk.Origin.Y + chunk.Mesh.Positions[0].Y - 9) < 0.1);
    }

    public static async Task AWatchMergesWhatIsNotTaken()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient editor = await daemon.ConnectAsync("edit"), reader = await daemon.ConnectAsync("read");
        await editor.DigAsync(new(0, 0, 0), 2);
        Watch watch = await reader.WatchAsync(new WatchArgs(new(-50, -50, -50), new(50, 50, 50)) { Since = 0 });
        Equal((await watch.TakeAsync()).Revision, 1);
        await editor.DigAsync(new(500, 0, 0), 2);
        await editor.DigAsync(new(-30, 0, 0), 2);
        await editor.DigAsync(new(30, 0, 0), 2);

        // A later watch is told of the last edit after the first one is.
        await (await reader.WatchAsync(new WatchArgs(new(29, -1, -1), new(31, 1, 1)) { Since = 3 })).TakeAsync();
        Change change = await watch.TakeAsync();
        That(change is { Revision: 4, Min.X: < -31 and > -40, Max.X: > 31 and < 40 } && !watch.TryTake(out _));
        Task waiting = watch.TakeAsync();
        watch.Dispose();
        await Throws<ObjectDisposedException>(() => waiting);
    }
}
