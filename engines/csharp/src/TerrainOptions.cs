using System;
using System.Threading;
using System.Threading.Tasks;

namespace Terraind;

/// <summary>How to reach a daemon. A client copies these when it connects.</summary>
public sealed class TerrainOptions
{
    /// <summary><c>HOST:PORT</c> or <c>tls://HOST:PORT</c>.</summary>
    public string Address { get; set; } = "127.0.0.1:7373";

    /// <summary>Without one, or <see cref="RenewToken"/>, the client has the daemon's anonymous role.</summary>
    public string? Token { get; set; }

    /// <summary>
    /// Fetches a fresh token. It runs on the thread pool: at the start if there is no <see cref="Token"/>,
    /// when a third of a player's token's time is left, and when the daemon refuses the token. If it
    /// throws at the start, connecting fails. Later, it is called again after a pause.
    /// </summary>
    public Func<CancellationToken, Task<string>>? RenewToken { get; set; }

    /// <summary>A PEM file of the authorities that <c>tls://</c> trusts in place of the system's.</summary>
    public string? CaFile { get; set; }

    /// <summary>Like <see cref="CaFile"/>, but the PEM text itself.</summary>
    public string? CaText { get; set; }

    /// <summary>Whether z points the other way from the daemon's, as in Unity, in every argument and result.</summary>
    public bool LeftHanded { get; set; }

    /// <summary>
    /// The client fails for good once it has had no connection for this long. With
    /// <see cref="System.Threading.Timeout.InfiniteTimeSpan"/> it never gives up.
    /// </summary>
    public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(30);

    /// <summary>
    /// A connection that is silent for this long counts as lost. At least 1 s, and it may be infinite.
    /// </summary>
    public TimeSpan HeartbeatTimeout { get; set; } = TimeSpan.FromSeconds(8);

    /// <summary>Whether a lost connection is made again.</summary>
    public bool Reconnect { get; set; } = true;

    /// <summary>Whether meshes travel in the lattice format, which takes far fewer bytes and more CPU time.</summary>
    public bool Lattice { get; set; } = true;

    /// <summary>
    /// How many chunks a view stores after it has left them, so that they need not be sent again. At most 8,192.
    /// </summary>
    public int KeptChunks { get; set; } = 1024;

    internal TerrainOptions CheckedCopy()
    {
        Require(Address is not null, "Address is null");
        Require(Milliseconds(Timeout) is -1 or > 0, "Timeout must be positive or infinite");
        Require(Milliseconds(HeartbeatTimeout) is -1 or >= 1000, "HeartbeatTimeout must be at least 1 s, or infinite");
        Require(KeptChunks is >= 0 and <= 8192, "KeptChunks must be from 0 to 8,192");
        var copy = (TerrainOptions)MemberwiseClone();
        (copy.Token, copy.CaFile, copy.CaText) = (UnlessBlank(Token), UnlessBlank(CaFile), UnlessBlank(CaText));
        return copy;
    }

    internal static int Milliseconds(TimeSpan time) =>
        (int)Math.Clamp(Math.Ceiling(time.TotalMilliseconds), int.MinValue, int.MaxValue);

    // Unity and most config readers give an empty string for a setting that is left out.
    private static string? UnlessBlank(string? text) => string.IsNullOrWhiteSpace(text) ? null : text;

    private static void Require(bool holds, string message)
    {
        if (!holds)
        {
            throw new ArgumentException(message);
        }
    }
}
