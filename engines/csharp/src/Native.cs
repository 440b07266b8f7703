using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Terraind;

/// <summary>
/// libterrain, as include/terrain declares it. Every type is blittable, so no runtime has to
/// marshal anything: a C bool is a byte here, and a size_t is an nint.
/// </summary>
internal static unsafe class Native
{
    private const string Library = "terrain";
    private const CallingConvention C = CallingConvention.Cdecl;

    [UnmanagedFunctionPointer(C)]
    internal delegate void TokenWanted(IntPtr client, IntPtr context);

    internal enum EventType
    {
        Error = 0,
        Closed = 1,
        Changed = 8,
        Commit = 11,
        Connected = 20,
        Offline = 21,
    }

    internal enum MomentKind
    {
        Latest,
        AtLeast,
        Exactly,
    }

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_open")]
    internal static extern IntPtr Open(Options* options, Network* network, Error* error);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_close")]
    internal static extern void Close(IntPtr client);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_free")]
    internal static extern void Free(IntPtr result);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_poll")]
    internal static extern byte Poll(IntPtr client, int timeoutMs, Event* next);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_wake")]
    internal static extern void Wake(IntPtr client);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_cancel")]
    internal static extern void Cancel(IntPtr client, uint request);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_hello")]
    internal static extern Bytes Hello(IntPtr client);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_set_token")]
    internal static extern void SetToken(IntPtr client, byte[] token);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_on_token_wanted")]
    internal static extern void OnTokenWanted(IntPtr client, TokenWanted wanted, IntPtr context);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_set_heartbeat_timeout")]
    internal static extern void SetHeartbeatTimeout(IntPtr client, int timeoutMs);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_set_lattice")]
    internal static extern void SetLattice(IntPtr client, byte isOn);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_set_kept_chunks")]
    internal static extern void SetKeptChunks(IntPtr client, uint count);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_send_unwatch")]
    internal static extern uint SendUnwatch(IntPtr client, uint id);

    internal static uint Send(IntPtr client, View view) => SendView(client, &view);

    internal static uint Send(IntPtr client, Watch watch) => SendWatch(client, &watch);

    internal static uint Send(IntPtr client, ChunkQuery query, string? etag)
    {
        fixed (byte* text = ToText(etag))
        {
            query.Etag = text;
            return SendChunk(client, &query);
        }
    }

    internal static uint Send(IntPtr client, string method, ArraySegment<byte> arguments)
    {
        fixed (byte* name = ToText(method), data = arguments.Array)
        {
            return SendCall(client, name, new Bytes { Data = data, Size = arguments.Count });
        }
    }

    /// <summary>UTF-8 with a zero at its end.</summary>
    internal static byte[]? ToText(string? text) => text is null ? null : Encoding.UTF8.GetBytes(text + '\0');

    internal static string FromText(byte* text)
    {
        int length = 0;
        while (text[length] != 0)
        {
            length++;
        }
        return Encoding.UTF8.GetString(text, length);
    }

    internal static byte[] CopyBytes(IntPtr result) => ((Bytes*)result)->ToArray();

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_send_call")]
    private static extern uint SendCall(IntPtr client, byte* method, Bytes arguments);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_send_chunk")]
    private static extern uint SendChunk(IntPtr client, ChunkQuery* query);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_send_view")]
    private static extern uint SendView(IntPtr client, View* view);

    [DllImport(Library, CallingConvention = C, EntryPoint = "terrain_send_watch")]
    private static extern uint SendWatch(IntPtr client, Watch* watch);

#pragma warning disable CS0649 // libterrain writes these fields.
    internal struct Bytes
    {
        public byte* Data;
        public nint Size;

        public readonly byte[] ToArray()
        {
            byte[] copy = new byte[Size];
            Marshal.Copy((IntPtr)Data, copy, 0, copy.Length);
            return copy;
        }
    }

    internal struct Error
    {
        public ErrorCode Code;
        public fixed byte Message[508];

        public TerrainException ToException(Exception? cause = null)
        {
            fixed (byte* message = Message)
            {
                return new TerrainException(Code, FromText(message), cause);
            }
        }
    }

    internal struct Event
    {
        public EventType Type;
        public uint Request;
        public Error Error;
        public IntPtr Result;
    }

    internal struct Options
    {
        public byte* Address, Token;
        public int TimeoutMs;
        public byte NoReconnect;
    }

    internal struct Network
    {
        public byte* CaFile, CaText;
        public IntPtr Transport;
    }

    internal struct ChunkQuery
    {
        public ChunkKey Key;
        public int Mask;
        public byte* Etag;
        public MomentKind MomentKind;
        public long Revision;
        public int Format;
    }

    internal struct Chunk
    {
        public ChunkKey Key;
        public int Mask;
        public long Revision;
        public byte* Etag;
        public byte Unchanged, IsReturning;
        public int VertexCount, TriangleCount;
        public ushort* Positions;
        public sbyte* Normals;
        public byte* Materials;
        public int* Indices;
        public Bytes Data, IndexData;
        public Vec3 Corner;
        public double Unit;
    }

    internal struct View
    {
        public Vec3 Position;
        public double Radius, Near;
        public uint Id;
        public int Format;
        public double MaxRate;
        public IntPtr Have;
        public nint HaveCount;
    }

    internal struct Commit
    {
        public uint Id;
        public Vec3 Position;
        public long Revision;
        public double FineRadius;
        public byte Settled;
        public nint RemovedCount;
        public ChunkKey* Removed;
        public nint AddedCount;
        public Chunk* Added;
        public Error* Error;
    }

    internal struct Watch
    {
        public Vec3 Min, Max;
        public uint Id;
        public byte HasSince;
        public long Since;
    }

    internal struct Change
    {
        public uint Id;
        public long Revision;
        public Vec3 Min, Max;
    }
#pragma warning restore CS0649
}
