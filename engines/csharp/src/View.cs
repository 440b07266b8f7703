using System;
using System.Threading;
using System.Threading.Tasks;

namespace Terraind;

/// <summary>The arguments of <see cref="TerrainClient.ViewAsync(ViewArgs, CancellationToken)"/>.</summary>
public sealed class ViewArgs(Vec3 position, double radius)
{
    /// <summary>Where the player stands.</summary>
    public Vec3 Position { get; set; } = position;

    /// <summary>How far the player sees, in metres. Above 0.</summary>
    public double Radius { get; set; } = radius;

    /// <summary>
    /// How far the finest level reaches. Null means 64, or the token's <c>max_near</c> if that is less.
    /// </summary>
    public double? Near { get; set; }

    /// <summary>Bytes a second. Null means no limit.</summary>
    public double? MaxRate { get; set; }
}

/// <summary>The chunks around a position, which the daemon keeps up to date as it moves and as others dig.</summary>
public sealed class View : Subscription<Commit>
{
    private readonly Connection _connection;
    private readonly CommitMerger _merger = new();
    private Native.View _wanted;
    private bool _isSending = true, _hasUnsentMove, _hasRestarted;

    // Why the daemon refused the last move, and why it has stopped sending.
    private TerrainException? _refusal, _rest;

    private View(Connection connection, ViewArgs args)
    {
        _connection = connection;
        _wanted = new Native.View
        {
            Position = Convert(args.Position),
            Radius = CheckRadius(args.Radius),
            // libterrain takes 0 for the default, so a true 0 is sent as the least number above it.
            Near = args.Near == 0 ? double.Epsilon : args.Near ?? 0,
            MaxRate = args.MaxRate == 0 ? double.Epsilon : args.MaxRate ?? 0,
            Id = connection.Subscribe(this),
        };
    }

    /// <summary>
    /// Why the view is not following you, or null. The chunks that you hold stay good. A later
    /// <see cref="Move"/> tries again. So does the library after <see cref="ErrorCode.Unavailable"/>,
    /// and when a view that its token stopped gets a newer one.
    /// </summary>
    public TerrainException? Error
    {
        get
        {
            lock (Gate)
            {
                return Failure ?? _refusal ?? _rest;
            }
        }
    }

    /// <summary>
    /// Says where the player is now, and perhaps how far they see. It does not wait, and you may call it
    /// every frame: only the latest move is sent. If the daemon refuses it, <see cref="Error"/> says why.
    /// </summary>
    public void Move(Vec3 position, double? radius = null)
    {
        lock (Gate)
        {
            (Vec3, double) wanted = (Convert(position), CheckRadius(radius ?? _wanted.Radius));
            if (wanted != (_wanted.Position, _wanted.Radius) || Error is not null)
            {
                (_wanted.Position, _wanted.Radius) = wanted;
                SendSoon();
            }
        }
    }

    internal static async Task<View> OpenAsync(
        Connection connection, ViewArgs args, CancellationToken cancellationToken)
    {
        var view = new View(connection, args);
        try
        {
            await view.SendAsync(cancellationToken).ConfigureAwait(false);
        }
        catch
        {
            view.Dispose();
            throw;
        }
        _ = view.SendMovesAsync();
        return view;
    }

    /// <summary>Fetches every chunk again under a new id. The old ones stay until the first commit.</summary>
    internal void Restart()
    {
        lock (Gate)
        {
            if (!HasEnded)
            {
                Unsubscribe();
                _wanted.Id = _connection.Subscribe(this);
                _hasRestarted = true;
                SendSoon();
            }
        }
    }

    private protected override unsafe void Receive(IntPtr result)
    {
        var native = (Native.Commit*)result;
        Commit? commit = native->Error is null ? Copy(native) : null;
        lock (Gate)
        {
            _rest = commit is null ? native->Error->ToException() : null;
            if (commit is not null)
            {
                if (_hasRestarted)
                {
                    _merger.RemoveAll();
                    _hasRestarted = false;
                }
                _merger.Add(commit);
                Signal();
            }
            if (_refusal is null)
            {
                Report(_rest);
            }
        }
    }

    private protected override Commit? Take() => _merger.Take();

    private protected override void Unsubscribe()
    {
        // It has no position, since the last one may be what the daemon refuses.
        var ending = new Native.View { Id = _wanted.Id };
        _connection.Unsubscribe(ending.Id);
        _connection.Post(client => Native.Send(client, ending));
    }

    private static double CheckRadius(double radius) =>
        radius > 0
            ? radius
            : throw new ArgumentOutOfRangeException(nameof(radius), radius, "a view's radius must be above 0");

    private Vec3 Convert(Vec3 position) => _connection.IsMirrored ? position.Mirrored() : position;

    private unsafe Commit Copy(Native.Commit* commit)
    {
        bool isMirrored = _connection.IsMirrored;
        var removed = new ChunkKey[commit->RemovedCount];
        for (int i = 0; i < removed.Length; i++)
        {
            removed[i] = isMirrored ? commit->Removed[i].Mirrored() : commit->Removed[i];
        }
        var added = new Chunk[commit->AddedCount];
        for (int i = 0; i < added.Length; i++)
        {
            added[i] = new Chunk(&commit->Added[i], _connection.World.Palette, isMirrored);
        }
        return new Commit
        {
            Removed = removed,
            Added = added,
            Position = Convert(commit->Position),
            Revision = commit->Revision,
            FineRadius = commit->FineRadius,
            Settled = commit->Settled != 0,
        };
    }

    /// <summary>One request is in flight at most, so moves do not pile up while the client is offline.</summary>
    private void SendSoon()
    {
        _hasUnsentMove = true;
        if (!_isSending)
        {
            _isSending = true;
            _ = SendMovesAsync();
        }
    }

    private async Task SendMovesAsync()
    {
        while (SendUnsentMove() is { } sending)
        {
            TerrainException? refusal = null;
            try
            {
                await sending.ConfigureAwait(false);
            }
            catch (Exception error) when (error is TerrainException or ObjectDisposedException)
            {
                refusal = error as TerrainException;
            }
            lock (Gate)
            {
                _refusal = refusal;
                Report(refusal ?? _rest);
            }
        }
    }

    private Task<bool>? SendUnsentMove()
    {
        lock (Gate)
        {
            _isSending = _hasUnsentMove && !HasEnded;
            return _isSending ? SendAsync(CancellationToken.None) : null;
        }
    }

    /// <summary>Posts inside the gate, so that no move can follow the request that ends the view.</summary>
    private Task<bool> SendAsync(CancellationToken cancellationToken)
    {
        lock (Gate)
        {
            Native.View wanted = _wanted;
            (_hasUnsentMove, _rest) = (false, null);
            return _connection.SendAsync(client => Native.Send(client, wanted), _ => true, cancellationToken);
        }
    }
}
