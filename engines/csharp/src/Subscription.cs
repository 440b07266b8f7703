using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Terraind;

/// <summary>What the I/O thread tells a view or a watch.</summary>
internal interface ISubscriber
{
    /// <summary>`result` is libterrain's, and is freed after this.</summary>
    void Receive(IntPtr result);

    void End(Exception cause);
}

/// <summary>
/// A view or a watch. Whatever arrives before you take it is merged into one item, so nothing queues
/// up. Any thread may use it.
/// </summary>
public abstract class Subscription<T> : ISubscriber, IDisposable
    where T : class
{
    private TaskCompletionSource<bool>? _arrival;
    private TerrainException? _unreported;
    private Exception? _end;

    private protected Subscription()
    {
    }

    /// <summary>Guards all state, here and in the subclasses.</summary>
    private protected object Gate { get; } = new();

    private protected bool HasEnded => _end is not null;

    /// <summary>The failure of the client, if that is what ended this.</summary>
    private protected TerrainException? Failure => _end as TerrainException;

    /// <summary>Takes all that has arrived since the last time, if anything has. It never waits or throws.</summary>
    public bool TryTake([NotNullWhen(true)] out T? item)
    {
        lock (Gate)
        {
            item = _end is ObjectDisposedException ? null : Take();
            return item is not null;
        }
    }

    /// <summary>Waits until something has arrived, and takes it.</summary>
    /// <exception cref="TerrainException">
    /// The client has failed, or a view has a new <see cref="View.Error"/>.
    /// </exception>
    /// <exception cref="ObjectDisposedException">This or its client has been disposed of.</exception>
    public async Task<T> TakeAsync(CancellationToken cancellationToken = default)
    {
        while (true)
        {
            cancellationToken.ThrowIfCancellationRequested();
            TaskCompletionSource<bool> arrival;
            lock (Gate)
            {
                if (TryTake(out T? item))
                {
                    return item;
                }
                if ((_end ?? _unreported) is { } error)
                {
                    _unreported = null;
                    throw error;
                }
                arrival = _arrival ??= new(TaskCreationOptions.RunContinuationsAsynchronously);
            }
            using (cancellationToken.Register(Signal))
            {
                await arrival.Task.ConfigureAwait(false);
            }
        }
    }

    /// <summary>Calls <see cref="TakeAsync"/> again and again, for <c>await foreach</c>.</summary>
    public async IAsyncEnumerable<T> TakeAllAsync(
        [EnumeratorCancellation] CancellationToken cancellationToken = default)
    {
        while (true)
        {
            yield return await TakeAsync(cancellationToken).ConfigureAwait(false);
        }
    }

    /// <summary>Ends it, and drops what has not been taken. It does not wait for the daemon.</summary>
    public void Dispose()
    {
        lock (Gate)
        {
            if (!HasEnded)
            {
                Unsubscribe();
            }
            _end = new ObjectDisposedException(typeof(T) == typeof(Commit) ? nameof(View) : nameof(Watch));
            Signal();
        }
        GC.SuppressFinalize(this);
    }

    void ISubscriber.Receive(IntPtr result) => Receive(result);

    void ISubscriber.End(Exception cause)
    {
        lock (Gate)
        {
            _end ??= cause;
            Signal();
        }
    }

    /// <summary>Runs on the I/O thread, outside the gate.</summary>
    private protected abstract void Receive(IntPtr result);

    private protected abstract T? Take();

    private protected abstract void Unsubscribe();

    /// <summary>Has <see cref="TakeAsync"/> throw an error once. Null withdraws it.</summary>
    private protected void Report(TerrainException? error)
    {
        _unreported = error;
        Signal();
    }

    /// <summary>Has every waiting <see cref="TakeAsync"/> look again.</summary>
    private protected void Signal()
    {
        lock (Gate)
        {
            _arrival?.SetResult(true);
            _arrival = null;
        }
    }
}
