using System;
using System.Threading;
using System.Threading.Tasks;

namespace Terraind;

/// <summary>
/// A connection to a daemon, which any number of threads may use at once. If the connection is lost,
/// the client makes another, sends the unanswered calls again, and resumes its views and watches.
/// A call that fails throws a <see cref="TerrainException"/>.
/// </summary>
public sealed partial class TerrainClient : IDisposable
{
    private readonly Connection _connection;

    private TerrainClient(Connection connection) => _connection = connection;

    /// <summary>
    /// What the daemon said of its world and of this client when it last took a connection or a token.
    /// </summary>
    public Info Info => _connection.World.Info;

    /// <summary>Whether there is a connection now. While there is none, calls wait for the next.</summary>
    public bool IsOnline => _connection.IsOnline;

    /// <summary>Why the client is offline, or why it could not renew its token. A new connection clears it.</summary>
    public TerrainException? LastError => _connection.LastError;

    /// <summary>
    /// Completes when the client has ended: with the cause if it failed, or with null if you disposed of it.
    /// </summary>
    public Task<TerrainException?> Closed => _connection.Closed;

    /// <summary>Connects. If no daemon answers, it keeps trying for <see cref="TerrainOptions.Timeout"/>.</summary>
    public static async Task<TerrainClient> ConnectAsync(
        TerrainOptions? options = null, CancellationToken cancellationToken = default)
    {
        cancellationToken.ThrowIfCancellationRequested();
        options = (options ?? new TerrainOptions()).CheckedCopy();
        if (options is { Token: null, RenewToken: { } fetch })
        {
            options.Token = await TokenRenewal.FetchFirstAsync(fetch, cancellationToken).ConfigureAwait(false);
        }
        var connection = new Connection(options);
        try
        {
            await connection.OpenAsync(cancellationToken).ConfigureAwait(false);
        }
        catch
        {
            connection.BeginClosing(null);
            throw;
        }
        return new TerrainClient(connection);
    }

    /// <summary>
    /// Replaces the token without waiting. Later calls use it, and views go on. If the daemon refuses
    /// it, the old one stays, and <see cref="LastError"/> says why.
    /// </summary>
    public void SetToken(string token) => _connection.SetToken(token);

    /// <summary>Opens a view. It needs the <c>view</c> role.</summary>
    public Task<View> ViewAsync(ViewArgs args, CancellationToken cancellationToken = default) =>
        View.OpenAsync(_connection, args ?? throw new ArgumentNullException(nameof(args)), cancellationToken);

    /// <summary>Opens a view. It needs the <c>view</c> role.</summary>
    public Task<View> ViewAsync(Vec3 position, double radius, CancellationToken cancellationToken = default) =>
        ViewAsync(new ViewArgs(position, radius), cancellationToken);

    /// <summary>Watches a box for edits. It needs the <c>read</c> role.</summary>
    public Task<Watch> WatchAsync(WatchArgs args, CancellationToken cancellationToken = default) =>
        Watch.OpenAsync(_connection, args ?? throw new ArgumentNullException(nameof(args)), cancellationToken);

    /// <summary>Watches a box for edits. It needs the <c>read</c> role.</summary>
    public Task<Watch> WatchAsync(Vec3 min, Vec3 max, CancellationToken cancellationToken = default) =>
        WatchAsync(new WatchArgs(min, max), cancellationToken);

    /// <summary>Fetches the mesh of one chunk. It needs the <c>view</c> role.</summary>
    public unsafe Task<Chunk> ChunkAsync(ChunkArgs args, CancellationToken cancellationToken = default)
    {
        string? etag = (args ?? throw new ArgumentNullException(nameof(args))).Etag;
        Native.ChunkQuery query = args.ToNative(_connection.IsMirrored);
        return _connection.SendAsync(
            client => Native.Send(client, query, etag),
            result => new Chunk((Native.Chunk*)result, _connection.World.Palette, _connection.IsMirrored),
            cancellationToken);
    }

    /// <summary>Fetches the mesh of one chunk. It needs the <c>view</c> role.</summary>
    public Task<Chunk> ChunkAsync(ChunkKey key, CancellationToken cancellationToken = default) =>
        ChunkAsync(new ChunkArgs(key), cancellationToken);

    /// <summary>
    /// Closes the connection, and waits for the client's thread to end. Calls, views and watches that
    /// are waiting throw <see cref="ObjectDisposedException"/>. An edit among them may yet be applied.
    /// </summary>
    public void Dispose()
    {
        _connection.BeginClosing(null);
        _connection.Join();
    }

    /// <summary>
    /// Codes the arguments before it returns, so the caller may then change them. A type that is the
    /// same in either hand has no function to mirror it.
    /// </summary>
    private async Task<TResult> CallAsync<TArgs, TResult>(
        string method,
        TArgs args,
        Action<TArgs, Writer> write,
        Func<TArgs, double, TArgs>? mirrorArgs,
        Func<Reader, TResult> read,
        Func<TResult, double, TResult>? mirrorResult,
        CancellationToken cancellationToken)
    {
        var writer = new Writer();
        write(Convert(args, mirrorArgs), writer);
        byte[] reply = await _connection
            .SendAsync(client => Native.Send(client, method, writer.Written), Native.CopyBytes, cancellationToken)
            .ConfigureAwait(false);
        return Convert(read(new Reader(reply, _connection.World.Palette)), mirrorResult);
    }

    private T Convert<T>(T value, Func<T, double, T>? mirror) =>
        _connection.IsMirrored && mirror is not null ? mirror(value, Info.CellSize) : value;
}
