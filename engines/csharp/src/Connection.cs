using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Terraind;

/// <summary>
/// The I/O thread, which owns libterrain's client. Other threads post commands to it. It runs none of
/// the game's code: every task that it completes has its continuations run elsewhere.
/// </summary>
internal sealed class Connection
{
    // Renewing a token gives no event, so the thread looks at the latest hello this often.
    private const int PollMs = 1000;

    private readonly TerrainOptions _options;
    private readonly Thread _thread;
    private readonly Request<bool> _opening = new(_ => true);
    private readonly TaskCompletionSource<TerrainException?> _closed =
        new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly ConcurrentDictionary<uint, ISubscriber> _subscribers = new();
    private int _lastSubscriberId;
    private volatile World? _world;
    private volatile bool _isOnline;
    private volatile TerrainException? _lastError;

    // The gate guards these. Other threads use the client only to wake it.
    private readonly object _gate = new();
    private readonly Queue<(Action<IntPtr> Run, Request? Request)> _commands = new();
    private IntPtr _client;
    private bool _isClosing;
    private TerrainException? _failure;

    // Only the I/O thread uses these.
    private readonly Dictionary<uint, Request> _sent = [];
    private TokenRenewal? _renewal;
    private byte[] _hello = [];
    private int _helloReadAt;

    public Connection(TerrainOptions options)
    {
        _options = options;
        _thread = new Thread(Run) { Name = "Terraind I/O", IsBackground = true };
        _thread.Start();
    }

    public bool IsMirrored => _options.LeftHanded;

    /// <summary>There is one once <see cref="OpenAsync"/> has succeeded.</summary>
    public World World => _world!;

    public bool IsOnline => _isOnline;

    public TerrainException? LastError { get => _lastError; set => _lastError = value; }

    public Task<TerrainException?> Closed => _closed.Task;

    public async Task OpenAsync(CancellationToken cancellationToken)
    {
        using (cancellationToken.Register(() => _opening.Outcome.TrySetCanceled(cancellationToken)))
        {
            await _opening.Outcome.Task.ConfigureAwait(false);
        }
    }

    /// <summary>Posts the request before it returns, so that one thread's requests keep their order.</summary>
    public async Task<T> SendAsync<T>(
        Func<IntPtr, uint> send, Func<IntPtr, T> copy, CancellationToken cancellationToken)
    {
        cancellationToken.ThrowIfCancellationRequested();
        var request = new Request<T>(copy);
        Post(client => Send(client, request, send), request);
        using (cancellationToken.Register(() => Cancel(request, cancellationToken)))
        {
            return await request.Outcome.Task.ConfigureAwait(false);
        }
    }

    /// <summary>Has the I/O thread run a command. If the client closes first, the request fails.</summary>
    public void Post(Action<IntPtr> command, Request? request = null)
    {
        lock (_gate)
        {
            if (_isClosing)
            {
                request?.Fail(ClosingError());
                return;
            }
            _commands.Enqueue((command, request));
            if (_commands.Count == 1)
            {
                Wake();
            }
        }
    }

    public void SetToken(string token)
    {
        byte[] text = Native.ToText(token?.Trim()) ?? throw new ArgumentNullException(nameof(token));
        Post(client => Native.SetToken(client, text));
    }

    /// <summary>Returns the id for a view or a watch.</summary>
    public uint Subscribe(ISubscriber subscriber)
    {
        uint id = (uint)Interlocked.Increment(ref _lastSubscriberId);
        _subscribers[id] = subscriber;
        return id;
    }

    public void Unsubscribe(uint id) => _subscribers.TryRemove(id, out _);

    /// <summary>The first call decides why the client closed. Null means that the game disposed of it.</summary>
    public void BeginClosing(TerrainException? failure)
    {
        lock (_gate)
        {
            if (!_isClosing)
            {
                Wake();
                (_isClosing, _failure) = (true, failure);
            }
        }
    }

    public void Join() => _thread.Join();

    private void Wake()
    {
        if (_client != IntPtr.Zero)
        {
            Native.Wake(_client);
        }
    }

    /// <summary>A new one each time, since throwing an exception writes to it.</summary>
    private Exception ClosingError() => _failure is null
        ? new ObjectDisposedException(nameof(TerrainClient))
        : new TerrainException(_failure.Code, _failure.Message, _failure.InnerException);

    private void Send(IntPtr client, Request request, Func<IntPtr, uint> send)
    {
        if (!request.HasEnded)
        {
            request.Id = send(client);
            _sent[request.Id] = request;
        }
    }

    private void Cancel<T>(Request<T> request, CancellationToken cancellationToken)
    {
        if (request.Outcome.TrySetCanceled(cancellationToken))
        {
            Post(client => Native.Cancel(client, request.Id));
        }
    }

    private void Run()
    {
        try
        {
            Open();
            while (RunCommands())
            {
                Poll();
            }
        }
        catch (Exception failure)
        {
            // An exception that left this thread would end the process.
            BeginClosing(failure as TerrainException ?? new(ErrorCode.Disconnected, failure.Message, failure));
        }
        finally
        {
            Close();
        }
    }

    private unsafe void Open()
    {
        IntPtr client;
        Native.Error error;
        fixed (byte* address = Native.ToText(_options.Address), token = Native.ToText(_options.Token?.Trim()))
        fixed (byte* caFile = Native.ToText(_options.CaFile), caText = Native.ToText(_options.CaText))
        {
            var options = new Native.Options
            {
                Address = address,
                Token = token,
                TimeoutMs = TerrainOptions.Milliseconds(_options.Timeout),
                NoReconnect = Convert.ToByte(!_options.Reconnect),
            };
            var network = new Native.Network { CaFile = caFile, CaText = caText };
            client = Native.Open(&options, &network, &error);
        }
        lock (_gate)
        {
            _client = client != IntPtr.Zero ? client : throw error.ToException();
        }
        Native.SetHeartbeatTimeout(client, TerrainOptions.Milliseconds(_options.HeartbeatTimeout));
        Native.SetLattice(client, Convert.ToByte(_options.Lattice));
        Native.SetKeptChunks(client, (uint)_options.KeptChunks);
        _renewal = _options.RenewToken is { } fetch ? new TokenRenewal(this, client, fetch) : null;
    }

    /// <summary>Returns false once the client is closing.</summary>
    private bool RunCommands()
    {
        while (true)
        {
            Action<IntPtr> command;
            lock (_gate)
            {
                if (_isClosing || _commands.Count == 0)
                {
                    return !_isClosing;
                }
                command = _commands.Dequeue().Run;
            }
            command(_client);
        }
    }

    private unsafe void Poll()
    {
        if ((uint)(Environment.TickCount - _helloReadAt) >= PollMs)
        {
            NoteWorld();
        }
        Native.Event next;
        if (Native.Poll(_client, PollMs, &next) == 0)
        {
            return;
        }
        try
        {
            Dispatch(&next);
        }
        finally
        {
            Native.Free(next.Result);
        }
    }

    private unsafe void Dispatch(Native.Event* next)
    {
        switch (next->Type)
        {
            case Native.EventType.Connected:
                NoteWorld();
                (_isOnline, _lastError) = (true, null);
                _opening.Succeed(IntPtr.Zero);
                break;
            case Native.EventType.Offline:
                (_lastError, _isOnline) = (next->Error.ToException(), false);
                break;
            case Native.EventType.Closed:
                BeginClosing(next->Error.ToException(_renewal?.Failure));
                break;
            case Native.EventType.Commit or Native.EventType.Changed:
                // Both of their structs begin with the id.
                _subscribers.GetValueOrDefault(*(uint*)next->Result)?.Receive(next->Result);
                break;
            case Native.EventType.Error when next->Request == 0:
                _lastError = next->Error.ToException();
                break;
            case Native.EventType.Error:
                _sent.GetValueOrDefault(next->Request)?.Fail(next->Error.ToException());
                break;
            default:
                _sent.GetValueOrDefault(next->Request)?.Succeed(next->Result);
                break;
        }
        _sent.Remove(next->Request);
    }

    private void NoteWorld()
    {
        _helloReadAt = Environment.TickCount;
        Native.Bytes latest = Native.Hello(_client);
        byte[] hello = latest.Size == 0 ? _hello : latest.ToArray();
        if (Enumerable.SequenceEqual(hello, _hello))
        {
            return;
        }
        World? earlier = _world;
        (_hello, _world) = (hello, new World(hello, IsMirrored));
        if (earlier is not null && World.Recolors(earlier))
        {
            foreach (ISubscriber subscriber in _subscribers.Values)
            {
                (subscriber as View)?.Restart();
            }
        }
    }

    /// <summary>The client is closing, so no other thread touches it or the commands any more.</summary>
    private void Close()
    {
        (_lastError, _isOnline) = (_failure ?? _lastError, false);
        if (_client != IntPtr.Zero)
        {
            Native.Close(_client);
        }
        _renewal?.Dispose();
        _opening.Fail(ClosingError());
        foreach (Request request in _sent.Values)
        {
            request.Fail(ClosingError());
        }
        foreach ((_, Request? request) in _commands)
        {
            request?.Fail(ClosingError());
        }
        foreach (ISubscriber subscriber in _subscribers.Values)
        {
            subscriber.End(ClosingError());
        }
        _sent.Clear();
        _commands.Clear();
        _closed.SetResult(_failure);
    }
}
