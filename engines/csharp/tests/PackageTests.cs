using System.Diagnostics;
using System.IO.Compression;

namespace Terraind.Tests;

internal static class PackageTests
{
    /// <summary>It goes over TLS, with an authority that OpenSSL takes for one of the system's.</summary>
    public static async Task TheUnitySampleRunsOnMono()
    {
        using Daemon daemon = await Daemon.StartAsync();
        using var proxy = new TlsProxy(daemon);
        ZipFile.ExtractToDirectory(Environment.GetEnvironmentVariable("UNITY_ZIP")!, daemon.Folder);
        string plugins = $"{daemon.Folder}/Terraind/Plugins";
        That(File.ReadAllText($"{plugins}/../THIRD-PARTY-NOTICES.txt").Contains("msgpack"));
        File.Copy(Environment.GetEnvironmentVariable("SMOKE_TEST")!, $"{plugins}/Smoke.exe");
        await File.WriteAllTextAsync($"{daemon.Folder}/ca.pem", proxy.Pem);

        var start = new ProcessStartInfo("mono", [$"{plugins}/Smoke.exe", proxy.Address, daemon.Token("edit")]);
        start.RedirectStandardOutput = true;
        start.Environment["LD_LIBRARY_PATH"] = Directory.GetDirectories(plugins).Single();
        start.Environment["SSL_CERT_FILE"] = $"{daemon.Folder}/ca.pem";
        using Process mono = Process.Start(start)!;
        Equal(await mono.StandardOutput.ReadToEndAsync(), "passed on Mono\n");
        await mono.WaitForExitAsync();
        Equal(mono.ExitCode, 0);
    }

    public static async Task TheManualsExamplesRun()
    {
        using Daemon daemon = await Daemon.StartAsync();
        using var proxy = new TlsProxy(daemon);
        await new Manual(daemon, proxy).CheckAsync();
    }
}
