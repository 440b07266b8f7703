using System;
using System.Threading.Tasks;

namespace Terraind;

/// <summary>A request on its way through the I/O thread.</summary>
internal abstract class Request
{
    /// <summary>libterrain's name for it, once it is sent.</summary>
    public uint Id { get; set; }

    public abstract bool HasEnded { get; }

    /// <summary>`result` is libterrain's, and is freed after this.</summary>
    public abstract void Succeed(IntPtr result);

    public abstract void Fail(Exception error);
}

/// <summary>A request whose result `copy` takes out of native memory.</summary>
internal sealed class Request<T>(Func<IntPtr, T> copy) : Request
{
    public TaskCompletionSource<T> Outcome { get; } = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public override bool HasEnded => Outcome.Task.IsCompleted;

    public override void Succeed(IntPtr result) => Outcome.TrySetResult(copy(result));

    public override void Fail(Exception error) => Outcome.TrySetException(error);
}
