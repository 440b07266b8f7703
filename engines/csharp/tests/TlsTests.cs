namespace Terraind.Tests;

internal static class TlsTests
{
    public static async Task AViewStreamsOverTlsAcrossARestart()
    {
        using Daemon daemon = await Daemon.StartAsync();
        using var proxy = new TlsProxy(daemon);
        string file = $"{daemon.Folder}/autorité.pem";
        await File.WriteAllTextAsync(file, proxy.Pem);
        TerrainClient player = await daemon.ConnectAsync(
            "view", options => (options.Address, options.CaText) = (proxy.Address, proxy.Pem));
        TerrainClient editor = await daemon.ConnectAsync(
            "edit", options => (options.Address, options.CaFile) = (proxy.Address, file));
        var scene = new Scene(await player.ViewAsync(default, 80), 80);
        await scene.SettleAsync(default);
        await daemon.RestartAsync();
        await scene.SettleAsync(default, (await editor.DigAsync(default, 5)).Revision);
    }

    public static async Task AWrongNameOrAuthorityIsRefused()
    {
        using Daemon daemon = await Daemon.StartAsync();
        using TlsProxy proxy = new(daemon), other = new(daemon);
        Task ConnectAsync(string address, string? pem) =>
            daemon.ConnectAsync("view", options => (options.Address, options.CaText) = (address, pem));
        await Task.WhenAll(
            Fails(ConnectAsync(proxy.Address, null), ErrorCode.Disconnected, "certificate"),
            Fails(ConnectAsync(proxy.Address, other.Pem), ErrorCode.Disconnected, "certificate"),
            Fails(ConnectAsync($"tls://127.0.0.1:{proxy.Port}", proxy.Pem), ErrorCode.Disconnected, "name"),
            Fails(ConnectAsync(proxy.Address, "not PEM"), ErrorCode.BadRequest));
    }
}
