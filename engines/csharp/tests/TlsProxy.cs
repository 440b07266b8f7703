using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Authentication;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;

namespace Terraind.Tests;

/// <summary>Ends TLS in front of a daemon, with a certificate of its own making for <c>localhost</c>.</summary>
internal sealed class TlsProxy : IDisposable
{
    private readonly TcpListener _listener = new(IPAddress.Loopback, 0);
    private readonly X509Certificate2 _certificate;
    private readonly IPEndPoint _daemon;

    public TlsProxy(Daemon daemon)
    {
        using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
        var request = new CertificateRequest("CN=localhost", key, HashAlgorithmName.SHA256);
        var names = new SubjectAlternativeNameBuilder();
        names.AddDnsName("localhost");
        request.CertificateExtensions.Add(names.Build());
        _certificate = request.CreateSelfSigned(DateTimeOffset.Now.AddDays(-1), DateTimeOffset.Now.AddDays(1));
        _daemon = IPEndPoint.Parse(daemon.Address);
        _listener.Start();
        _ = AcceptAsync();
    }

    public int Port => ((IPEndPoint)_listener.LocalEndpoint).Port;

    public string Address => $"tls://localhost:{Port}";

    public string Pem => _certificate.ExportCertificatePem();

    public void Dispose() => _listener.Dispose();

    private async Task AcceptAsync()
    {
        while (true)
        {
            _ = RelayAsync(await _listener.AcceptTcpClientAsync());
        }
    }

    private async Task RelayAsync(TcpClient player)
    {
        await using var outside = new SslStream(player.GetStream());
        using var inside = new TcpClient();
        await outside.AuthenticateAsServerAsync(_certificate, false, SslProtocols.None, false);
        await inside.ConnectAsync(_daemon);
        await Task.WhenAny(outside.CopyToAsync(inside.GetStream()), inside.GetStream().CopyToAsync(outside));
    }
}
