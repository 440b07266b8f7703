using System;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Terraind;

/// <summary>Answers libterrain's wish for a token with the game's function, one call at a time.</summary>
internal sealed class TokenRenewal : IDisposable
{
    // IL2CPP can call back only a static method. This field keeps its delegate alive.
    private static readonly Native.TokenWanted Callback = OnWanted;

    private readonly Connection _connection;
    private readonly Func<CancellationToken, Task<string>> _fetch;
    private readonly CancellationTokenSource _closing = new();
    private GCHandle _self;
    private Task _fetching = Task.CompletedTask;

    /// <summary>Make it on the I/O thread, and dispose of it after the last poll.</summary>
    public TokenRenewal(Connection connection, IntPtr client, Func<CancellationToken, Task<string>> fetch)
    {
        _connection = connection;
        _fetch = fetch;
        _self = GCHandle.Alloc(this);
        Native.OnTokenWanted(client, Callback, GCHandle.ToIntPtr(_self));
    }

    /// <summary>What the last fetch threw, if it did.</summary>
    public Exception? Failure { get; private set; }

    /// <summary>Cancelling ends the wait even if the game's function pays it no heed.</summary>
    public static async Task<string> FetchFirstAsync(
        Func<CancellationToken, Task<string>> fetch, CancellationToken cancellationToken)
    {
        var cancelled = new TaskCompletionSource<string>(TaskCreationOptions.RunContinuationsAsynchronously);
        using (cancellationToken.Register(() => cancelled.TrySetCanceled(cancellationToken)))
        {
            Task<string> fetching = Task.Run(() => fetch(cancellationToken), cancellationToken);
            return await Task.WhenAny(fetching, cancelled.Task).Unwrap().ConfigureAwait(false);
        }
    }

    public void Dispose()
    {
        _self.Free();
        // Cancelling runs the game's code, which must stay off the I/O thread.
        _ = Task.Run(_closing.Cancel);
    }

    [MonoPInvokeCallback(typeof(Native.TokenWanted))]
    private static void OnWanted(IntPtr client, IntPtr context)
    {
        if (GCHandle.FromIntPtr(context).Target is TokenRenewal { _fetching.IsCompleted: true } renewal)
        {
            renewal._fetching = Task.Run(renewal.FetchAsync);
        }
    }

    private async Task FetchAsync()
    {
        try
        {
            _connection.SetToken(await _fetch(_closing.Token).ConfigureAwait(false));
            Failure = null;
        }
        catch (Exception failure)
        {
            // libterrain asks again.
            Failure = failure;
            _connection.LastError = new TerrainException(
                ErrorCode.Unauthorized, $"RenewToken failed: {failure.Message}", failure);
        }
    }

    /// <summary>IL2CPP and Mono's AOT compiler know this attribute by its name.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    private sealed class MonoPInvokeCallbackAttribute(Type type) : Attribute
    {
        public Type Type => type;
    }
}
