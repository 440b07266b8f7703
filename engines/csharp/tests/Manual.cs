namespace Terraind.Tests;

/// <summary>What the examples in docs/csharp.md take for granted. manual.awk makes <c>RunAsync</c> of them.</summary>
internal sealed partial class Manual(Daemon daemon, TlsProxy proxy)
{
    private readonly string address = daemon.Address, editToken = daemon.Token("edit");
    private readonly string publicAddress = proxy.Address, authority = proxy.Pem;
    private readonly Dictionary<ChunkKey, Chunk> _shown = [];

    private StringWriter Console { get; } = new();

    public async Task CheckAsync()
    {
        await RunAsync();
        Equal(Console.ToString(), "grass at a height of 0.5 m\nBadRequest\nrevision 2\n");
        That(_shown.Count > 0);
    }

    private void Show(Chunk chunk) => _shown.Add(chunk.Key, chunk);

    private void Hide(ChunkKey key) => That(_shown.Remove(key));

    private async Task<string> FetchTokenAsync(CancellationToken cancel) =>
        (await (await daemon.ConnectAsync("edit")).GrantAsync("ann", cancel)).Token;
}
