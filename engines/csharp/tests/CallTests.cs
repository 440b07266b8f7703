namespace Terraind.Tests;

internal static class CallTests
{
    private static readonly Vec3 Above = new(0.3, 10, 0.3), Down = new(0, -1, 0);

    public static async Task QueriesAnswer()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient client = await daemon.ConnectAsync("read");
        Equal((client.Info.Role, client.Info.CellSize, client.IsOnline), (Role.Read, 1, true));

        Hit hit = (await client.RayAsync(Above, Down, 100)).Hit!;
        Near(hit.T, 9.5);
        Equal((hit.Material, hit.Entering, hit.Shape), ("grass", true, null));
        Equal((await client.RayAsync(Above, Down, 1)).Hit, null);
        Equal((await client.RayAsync(new RayArgs(Above, Down, 100) { Mode = RayMode.Any })).Blocked, true);
        Near((await client.RayAsync(new RayArgs(Above, Down, 20) { Mode = RayMode.Spans })).Spans![0].TOut, 20);
        RayResult shot = await client.RayAsync(
            new RayArgs(Above, Down, 100) { Shapes = [new Solid(Shape.Sphere(new(0.3, 5, 0.3), 1))] });
        Equal(shot.Hit!.Shape, 0);

        Near((await client.SweepAsync(Above, Down, 100, radius: 2)).Hit!.T, 7.5);
        SampleResult samples = await client.SampleAsync([Above, new(0, -50, 0)]);
        That(samples.Solid is [false, true] && samples.Materials is [null, "rock"]);
        That((await client.StatsAsync()).Count > 10);
    }

    public static async Task LargeBatchesKeepTheirOrder()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient client = await daemon.ConnectAsync("read");
        RayRow[] rays = [.. Enumerable.Range(1, 65_536)
            .Select(i => new RayRow(0.3, 0.5 + (i / 4096.0), 0.3, 0, -1, 0, 99))];
        RaysResult result = await client.RaysAsync(rays);
        Equal(result.Results.Count, rays.Length);
        That(result.Results.Zip(rays).All(pair => Math.Abs(pair.First.Hit!.T + 0.5 - pair.Second.Oy) < 0.01));
        await Fails(client.RaysAsync([.. rays, rays[0]]), ErrorCode.TooLarge);
    }

    public static async Task EditsAreLoggedAndTakenBack()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient client = await daemon.ConnectAsync("edit");
        string tag = "Zoë 🪏 " + new string('x', 40);
        var dig = new EditArgs([Brush.Subtract(Shape.Sphere(new(0, 0, 0), 4))]) { Id = "once", Tag = tag };
        EditResult trial = await client.EditAsync(new EditArgs(dig.Brushes) { DryRun = true });
        Near(trial.Removed.Values.Sum(), 150, within: 20);
        Equal((await client.EditAsync(dig)).Revision, 1);
        Equal((await client.EditAsync(dig)).Revision, 1);
        Near(await client.HeightAsync(0, 0), -4);
        Near((await client.HeightAsync(new HeightArgs([new(0, 0)]) { AtRevision = 0 })).Heights[0], 0.5);

        LogEntry entry = (await client.LogAsync()).Entries.Single();
        Equal((entry.Id, entry.Tag), ("once", tag));
        That(entry.Brushes is [{ Op: BrushOp.Subtract, Shape: { Kind: Kind.Sphere, Radius: 4 } }]);
        await client.RevertAsync(new Selection { Tag = tag });
        Near(await client.HeightAsync(0, 0), 0.5);
        Equal((await client.PruneAsync(2)).First, 2);
        That(await client.BackupAsync() is { Revision: 2, Data.Length: > 0 });
        string ticket = (await client.TicketAsync()).Ticket;
        Equal((await daemon.ConnectAsync("view", options => options.Token = ticket)).Info.Role, Role.Edit);
    }

    public static async Task ErrorsNameTheirCause()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient editor = await daemon.ConnectAsync("edit"), viewer = await daemon.ConnectAsync("view");
        await Fails(viewer.RayAsync(Above, Down, 1), ErrorCode.Unauthorized, "read");
        await Fails(viewer.WatchAsync(Down, Above), ErrorCode.Unauthorized);
        await Fails(viewer.ViewAsync(new(double.NaN, 0, 0), 10), ErrorCode.BadRequest, "position");
        await Fails(viewer.ChunkAsync(new ChunkKey(13, 0, 0, 0)), ErrorCode.BadRequest, "lod");
        await Fails(editor.RayAsync(Above, default, 1), ErrorCode.BadRequest, "direction");
        await Fails(
            editor.EditAsync([Brush.Add(Shape.Sphere(Above, 2, material: "cheese"))]), ErrorCode.BadRequest, "cheese");
        await Fails(daemon.ConnectAsync("view", options => options.Token = "wrong"), ErrorCode.Unauthorized);
        await Fails(daemon.ConnectAsync("view", options => options.Address = "no port"), ErrorCode.BadRequest);
        await Fails(viewer.ViewAsync(new ViewArgs(Above, 10) { MaxRate = 0 }), ErrorCode.BadRequest, "max_rate");
        await Throws<ArgumentException>(() => editor.EditAsync([null!]));
        await Throws<ArgumentException>(() => editor.RayAsync(new RayArgs(Above, Down, 1) { Mode = (RayMode)9 }));
        await Throws<ArgumentException>(() => viewer.ViewAsync(Above, 0));
        await Throws<ArgumentException>(() => daemon.ConnectAsync("view", options => options.Timeout = TimeSpan.Zero));
        Near(await editor.HeightAsync(0, 0), 0.5);
    }

    public static async Task CallsCanBeCancelled()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient client = await daemon.ConnectAsync("edit");
        using var cancel = new CancellationTokenSource();
        Task waiting = client.HeightAsync(new HeightArgs([default]) { MinRevision = 99 }, cancel.Token);
        Task taking = (await client.WatchAsync(Down, Above)).TakeAsync(cancel.Token);
        await cancel.CancelAsync();
        Equal((await Throws<OperationCanceledException>(() => waiting)).CancellationToken, cancel.Token);
        await Throws<OperationCanceledException>(() => taking);
        await Throws<OperationCanceledException>(
            () => client.EditAsync([Brush.Add(Shape.Sphere(Above, 2))], cancel.Token));
        That(waiting.IsCanceled);
        Equal((await client.DigAsync(Down, 2)).Revision, 1);
    }

    public static async Task ManyThreadsShareAClient()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient client = await daemon.ConnectAsync("edit");
        long[] revisions = await Task.WhenAll(Enumerable.Range(0, 16).Select(worker => Task.Run(async () =>
        {
            for (int i = 1; i <= 100; i++)
            {
                double y = worker + i;
                Near((await client.RayAsync(new(0.3, y, 0.3), Down, 200)).Hit!.T, y - 0.5);
                That(Thread.CurrentThread.IsThreadPoolThread);
            }
            return (await client.DigAsync(new(100, 0, 10 * worker), 2)).Revision;
        })));
        That(revisions.Order().SequenceEqual(Enumerable.Range(1, 16).Select(i => (long)i)));
    }

    public static async Task AContinuationMayBlockOnTheClientAndDisposeOfIt()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient client = await daemon.ConnectAsync("edit");
        Watch watch = await client.WatchAsync(new(-9, -9, -9), Above);
        Task[] sources = [watch.TakeAsync(), client.DigAsync(Down, 2)];
        await Task.WhenAll(sources.Select(source => source.ContinueWith(
            _ => Near(client.HeightAsync(50, 0).Result, 0.5), TaskContinuationOptions.ExecuteSynchronously)));
        await client.StatsAsync().ContinueWith(_ => client.Dispose(), TaskContinuationOptions.ExecuteSynchronously);
        Equal(await client.Closed, null);
    }
}
