namespace Terraind.Tests;

internal static class ConnectionTests
{
    private static readonly Vec3 Here = new(3, 5, 8), There = new(90, 5, -40), Reach = new(500, 500, 500);

    public static async Task DisposingEndsWhatIsPending()
    {
        using Daemon daemon = await Daemon.StartAsync();
        for (int round = 0; round < 20; round++)
        {
            TerrainClient client = await daemon.ConnectAsync("read");
            View view = await client.ViewAsync(Here, 50);
            Task taking = (await client.WatchAsync(Here, Reach)).TakeAsync();
            var future = new HeightArgs([default]) { MinRevision = 9 };
            Task[] calls = [.. Enumerable.Range(0, 50).Select(_ => Task.Run(() => client.HeightAsync(future)))];
            await Task.WhenAll(Task.Run(client.Dispose), Task.Run(client.Dispose), Task.Run(() => view.Move(There)));
            foreach (Task pending in calls.Append(taking).Append(view.TakeAsync()).Append(client.ViewAsync(Here, 50)))
            {
                await Throws<ObjectDisposedException>(() => pending);
            }
            That(!view.TryTake(out _) && !client.IsOnline && await client.Closed is null);
            view.Dispose();
        }
    }

    public static async Task EverythingGoesOnAfterARestart()
    {
        using Daemon daemon = await Daemon.StartAsync(Daemon.Hills);
        TerrainClient editor = await daemon.ConnectAsync("edit"), player = await daemon.ConnectAsync("view");
        View view = await player.ViewAsync(new ViewArgs(Here, 60) { Near = 16 });
        Watch watch = await editor.WatchAsync(Here - Reach, Reach);
        var scene = new Scene(view, 60);
        await scene.SettleAsync(Here);
        for (int round = 1; round <= 2; round++)
        {
            Vec3 next = There * round;
            Vec3 ground = new(next.X, (await editor.HeightAsync(next.X, next.Z))!.Value, next.Z);
            daemon.Kill();
            await Eventually(() => !player.IsOnline && !editor.IsOnline);
            That(player.LastError is not null);
            Task<EditResult> dig = editor.DigAsync(ground, 3);
            view.Move(next);
            await daemon.RestartAsync();
            Equal((await dig).Revision, round);
            Equal((await watch.TakeAsync()).Revision, round);
            await scene.SettleAsync(next, round);
            That(player.IsOnline && player.LastError is null);
        }
    }

    public static async Task AClientGivesUpAfterItsTimeout()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient client = await daemon.ConnectAsync("read", options => options.Timeout = TimeSpan.FromSeconds(2));
        TerrainClient once = await daemon.ConnectAsync("read", options => options.Reconnect = false);
        View view = await client.ViewAsync(Here, 20);
        await new Scene(view, 20).SettleAsync(Here);
        daemon.Kill();
        await Fails(client.StatsAsync(), ErrorCode.Disconnected);
        await Fails(view.TakeAsync(), ErrorCode.Disconnected);
        await Fails(client.StatsAsync(), ErrorCode.Disconnected);
        Equal((view.Error?.Code, (await once.Closed)?.Code), (ErrorCode.Disconnected, ErrorCode.Disconnected));

        Task hasty = daemon.ConnectAsync("read", options => options.Timeout = TimeSpan.FromMilliseconds(100));
        await Fails(hasty, ErrorCode.Disconnected, daemon.Address);
        using var cancel = new CancellationTokenSource(100);
        var patient = new TerrainOptions { Address = daemon.Address, Timeout = Timeout.InfiniteTimeSpan };
        await Throws<OperationCanceledException>(() => TerrainClient.ConnectAsync(patient, cancel.Token));
    }

    public static async Task APlayersTokenIsRenewed()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient backend = await daemon.ConnectAsync("edit");
        int asked = 0;
        async Task<string> FetchAsync(CancellationToken cancel)
        {
            That(Thread.CurrentThread.IsThreadPoolThread);
            int turn = Interlocked.Increment(ref asked);
            var grant = new GrantArgs("ann") { Ttl = turn == 1 ? 2 : 3600, MaxViews = turn };
            return turn == 2
                ? throw new IOException("the backend is away")
                : (await backend.GrantAsync(grant, cancel)).Token;
        }
        TerrainClient player = await daemon.ConnectAsync(
            "view", options => (options.Token, options.RenewToken) = (null, FetchAsync));
        GC.Collect();
        await Eventually(() => player.Info.Player is { Subject: "ann", MaxViews: 3 });
        await new Scene(await player.ViewAsync(Here, 40), 40).SettleAsync(Here);
    }

    public static async Task AnEmptySettingCountsAsNone()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient client = await daemon.ConnectAsync(
            "view", options => (options.Token, options.CaFile, options.CaText) = ("", "", ""));
        Equal(client.Info.Role, Role.None);
    }

    public static async Task CancellingDoesNotWaitForTheFirstToken()
    {
        using var cancel = new CancellationTokenSource(50);
        var options = new TerrainOptions { RenewToken = _ => new TaskCompletionSource<string>().Task };
        await Throws<OperationCanceledException>(() => TerrainClient.ConnectAsync(options, cancel.Token));
    }

    public static async Task ATokenCanBeReplacedAndRevoked()
    {
        using Daemon daemon = await Daemon.StartAsync();
        TerrainClient backend = await daemon.ConnectAsync("edit"), client = await daemon.ConnectAsync("view");
        client.SetToken("wrong");
        await Eventually(() => client.LastError?.Code == ErrorCode.Unauthorized);
        client.SetToken((await backend.GrantAsync(new GrantArgs("bob") { Role = Role.Read })).Token);
        Near(await client.HeightAsync(0, 0), 0.5);
        await backend.RevokeAsync("bob");
        Equal((await client.Closed)?.Code, ErrorCode.Unauthorized);
    }
}
