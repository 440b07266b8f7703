using System;
using System.Threading;
using System.Threading.Tasks;

namespace Terraind;

/// <summary>The arguments of <see cref="TerrainClient.WatchAsync(WatchArgs, CancellationToken)"/>.</summary>
public sealed class WatchArgs(Vec3 min, Vec3 max)
{
    /// <summary>The box's low corner.</summary>
    public Vec3 Min { get; set; } = min;

    /// <summary>The box's high corner.</summary>
    public Vec3 Max { get; set; } = max;

    /// <summary>Report the edits after this revision. Null means from now on.</summary>
    public long? Since { get; set; }
}

/// <summary>One or more edits that touched a watch's box.</summary>
public sealed class Change
{
    internal Change(long revision, Vec3 min, Vec3 max) => (Revision, Min, Max) = (revision, min, max);

    /// <summary>That of the last of the edits.</summary>
    public long Revision { get; }

    /// <summary>The low corner of a box around every sample that they wrote.</summary>
    public Vec3 Min { get; }

    /// <summary>That box's high corner.</summary>
    public Vec3 Max { get; }

    internal Change Then(Change later) => new(
        later.Revision,
        new Vec3(Math.Min(Min.X, later.Min.X), Math.Min(Min.Y, later.Min.Y), Math.Min(Min.Z, later.Min.Z)),
        new Vec3(Math.Max(Max.X, later.Max.X), Math.Max(Max.Y, later.Max.Y), Math.Max(Max.Z, later.Max.Z)));
}

/// <summary>Reports the edits in a box. It misses none when the client reconnects.</summary>
public sealed class Watch : Subscription<Change>
{
    private readonly Connection _connection;
    private readonly uint _id;
    private Change? _untaken;

    private Watch(Connection connection)
    {
        _connection = connection;
        _id = connection.Subscribe(this);
    }

    internal static async Task<Watch> OpenAsync(
        Connection connection, WatchArgs args, CancellationToken cancellationToken)
    {
        var watch = new Watch(connection);
        var request = new Native.Watch { Id = watch._id, Since = args.Since ?? 0 };
        request.HasSince = args.Since is null ? (byte)0 : (byte)1;
        (request.Min, request.Max) = watch.Convert(args.Min, args.Max);
        try
        {
            return await connection.SendAsync(client => Native.Send(client, request), _ => watch, cancellationToken)
                .ConfigureAwait(false);
        }
        catch
        {
            watch.Dispose();
            throw;
        }
    }

    private protected override unsafe void Receive(IntPtr result)
    {
        var native = (Native.Change*)result;
        (Vec3 min, Vec3 max) = Convert(native->Min, native->Max);
        var change = new Change(native->Revision, min, max);
        lock (Gate)
        {
            _untaken = _untaken?.Then(change) ?? change;
            Signal();
        }
    }

    private protected override Change? Take() => Interlocked.Exchange(ref _untaken, null);

    private protected override void Unsubscribe()
    {
        _connection.Unsubscribe(_id);
        _connection.Post(client => _ = Native.SendUnwatch(client, _id));
    }

    private (Vec3 Min, Vec3 Max) Convert(Vec3 min, Vec3 max) =>
        _connection.IsMirrored ? (Mirror.Min(min, max), Mirror.Max(min, max)) : (min, max);
}
