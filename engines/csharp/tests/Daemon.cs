using System.Diagnostics;

namespace Terraind.Tests;

/// <summary>A real daemon in a folder of its own, with the clients that a test made for it.</summary>
internal sealed class Daemon : IDisposable
{
    public const string Plane = "[world]\nsource = plane\n[plane]\nheight = 0.5\n";
    public const string Hills =
        "[world]\nsource = noise\ncell_size = 0.5\n[noise]\nseed = 7\namplitude = 12\nwavelength = 80\n";

    private readonly List<TerrainClient> _clients = [];
    private Process? _process;

    // A test that hangs never disposes of its daemon.
    private Daemon() => AppDomain.CurrentDomain.ProcessExit += (_, _) => Kill();

    public string Folder { get; } = Directory.CreateTempSubdirectory("terraind-test-").FullName;

    public string Address { get; private set; } = "127.0.0.1:0";

    public static async Task<Daemon> StartAsync(string config = Plane)
    {
        var daemon = new Daemon();
        await daemon.RestartAsync(config);
        return daemon;
    }

    /// <summary>On the same port, and with the same config unless there is another.</summary>
    public async Task RestartAsync(string? config = null)
    {
        Kill();
        if (config is not null)
        {
            await File.WriteAllTextAsync($"{Folder}/world.ini", $"[server]\nanonymous = none\nlog = error\n{config}");
        }
        string[] flags = ["--config", $"{Folder}/world.ini", "--listen", Address];
        string program = Environment.GetEnvironmentVariable("TERRAIND")!;
        _process = Process.Start(new ProcessStartInfo(program, flags) { RedirectStandardOutput = true })!;
        string? line = await _process.StandardOutput.ReadLineAsync();
        That(line is not null, "the daemon starts");
        Address = line["listening on ".Length..];
    }

    public void Kill()
    {
        using Process? process = Interlocked.Exchange(ref _process, null);
        process?.Kill();
        process?.WaitForExit();
    }

    public string Token(string role) => File.ReadAllText($"{Folder}/world.data/{role}.token");

    public async Task<TerrainClient> ConnectAsync(string role, Action<TerrainOptions>? change = null)
    {
        var options = new TerrainOptions { Address = Address, Token = Token(role) };
        change?.Invoke(options);
        TerrainClient client = await TerrainClient.ConnectAsync(options);
        _clients.Add(client);
        return client;
    }

    public void Dispose()
    {
        _clients.ForEach(client => client.Dispose());
        Kill();
        Directory.Delete(Folder, recursive: true);
    }
}
