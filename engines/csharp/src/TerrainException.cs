using System;

namespace Terraind;

/// <summary>An error from the daemon, or the failure of the connection to it.</summary>
public sealed class TerrainException : Exception
{
    /// <summary>Makes an error with the given code and message.</summary>
    public TerrainException(ErrorCode code, string message, Exception? innerException = null)
        : base(message, innerException)
    {
        Code = code;
    }

    /// <summary>The kind of error. The message names its cause.</summary>
    public ErrorCode Code { get; }
}
