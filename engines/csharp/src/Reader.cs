using System;
using System.Collections.Generic;
using System.Text;

namespace Terraind;

/// <summary>Reads a result from MessagePack. libterrain has checked its framing and its depth.</summary>
internal sealed class Reader(byte[] bytes, Rgba[] palette)
{
    private int _at;

    /// <summary>The colours for any mesh in the result, by material id.</summary>
    public Rgba[] Palette => palette;

    public bool SkipNil()
    {
        bool isNil = Peek() == 0xc0;
        _at += isNil ? 1 : 0;
        return isNil;
    }

    public bool ReadBool() => Take(1) switch
    {
        0xc2 => false,
        0xc3 => true,
        _ => throw Malformed("a bool"),
    };

    public long ReadCount() => (int)Take(1) switch
    {
        var type and (< 0x80 or >= 0xe0) => (sbyte)type,
        var type and >= 0xcc and <= 0xcf => (long)Math.Min(Take(1 << (type - 0xcc)), long.MaxValue),
        0xd0 => (sbyte)Take(1),
        0xd1 => (short)Take(2),
        0xd2 => (int)Take(4),
        0xd3 => (long)Take(8),
        _ => throw Malformed("an integer"),
    };

    public int ReadInt() =>
        ReadCount() is var value && value == (int)value ? (int)value : throw Malformed("a 32-bit integer");

    public double ReadNumber()
    {
        if (Peek() is not (0xca or 0xcb))
        {
            return ReadCount();
        }
        return Take(1) == 0xca
            ? BitConverter.Int32BitsToSingle((int)Take(4))
            : BitConverter.Int64BitsToDouble((long)Take(8));
    }

    public string ReadText()
    {
        int size = BeginBytes();
        return Encoding.UTF8.GetString(bytes, Advance(size), size);
    }

    public byte[] ReadBytes()
    {
        byte[] copy = new byte[BeginBytes()];
        Buffer.BlockCopy(bytes, Advance(copy.Length), copy, 0, copy.Length);
        return copy;
    }

    public int ReadEnum(string[] names)
    {
        string name = ReadText();
        int place = Array.IndexOf(names, name);
        return place >= 0
            ? place
            : throw new TerrainException(ErrorCode.Other, $"a reply has \"{name}\", which is newer than this library");
    }

    public TerrainException ReadError()
    {
        ExpectList(2);
        string name = ReadText(), message = ReadText();
        int place = Array.IndexOf(Names.ErrorCode, name);
        return place >= 0 ? new((ErrorCode)(place + 1), message) : new(ErrorCode.Other, $"{name}: {message}");
    }

    public void ExpectList(int count)
    {
        if (BeginList() != count)
        {
            throw Malformed($"a list of {count}");
        }
    }

    public T[] ReadList<T>(Func<Reader, T> read)
    {
        var items = new T[BeginList()];
        for (int i = 0; i < items.Length; i++)
        {
            items[i] = read(this);
        }
        return items;
    }

    public int BeginMap() => (int)Take(1) switch
    {
        var type and >= 0x80 and <= 0x8f => type & 15,
        0xde => TakeLength(2),
        0xdf => TakeLength(4),
        _ => throw Malformed("a map"),
    };

    public IReadOnlyDictionary<string, T> ReadMap<T>(Func<Reader, T> read)
    {
        var items = new Dictionary<string, T>();
        for (int left = BeginMap(); left > 0; left--)
        {
            items[ReadText()] = read(this);
        }
        return items;
    }

    /// <summary>Passes over a value, such as that of a key that is newer than this library.</summary>
    public void Skip()
    {
        for (long left = 1; left > 0; left--)
        {
            switch (Peek())
            {
                case (>= 0x80 and <= 0x8f) or 0xde or 0xdf:
                    left += 2L * BeginMap();
                    break;
                case (>= 0x90 and <= 0x9f) or 0xdc or 0xdd:
                    left += BeginList();
                    break;
                case (>= 0xa0 and <= 0xbf) or (>= 0xc4 and <= 0xc6) or (>= 0xd9 and <= 0xdb):
                    Advance(BeginBytes());
                    break;
                case 0xc0 or 0xc2 or 0xc3:
                    Advance(1);
                    break;
                default:
                    ReadNumber();
                    break;
            }
        }
    }

    public static TerrainException Malformed(string expected) =>
        new(ErrorCode.Internal, $"a reply is malformed: expected {expected}");

    private int BeginList() => (int)Take(1) switch
    {
        var type and >= 0x90 and <= 0x9f => type & 15,
        0xdc => TakeLength(2),
        0xdd => TakeLength(4),
        _ => throw Malformed("a list"),
    };

    private int BeginBytes() => (int)Take(1) switch
    {
        var type and >= 0xa0 and <= 0xbf => type & 31,
        0xc4 or 0xd9 => TakeLength(1),
        0xc5 or 0xda => TakeLength(2),
        0xc6 or 0xdb => TakeLength(4),
        _ => throw Malformed("text or bytes"),
    };

    private int TakeLength(int size) =>
        Take(size) is var length && length <= (ulong)(bytes.Length - _at) ? (int)length : throw Malformed("more bytes");

    private byte Peek() => _at < bytes.Length ? bytes[_at] : throw Malformed("more bytes");

    private ulong Take(int size)
    {
        ulong value = 0;
        for (int at = Advance(size); at < _at; at++)
        {
            value = (value << 8) | bytes[at];
        }
        return value;
    }

    /// <summary>Returns where the bytes that it passes begin.</summary>
    private int Advance(int size)
    {
        _at += size <= bytes.Length - _at ? size : throw Malformed("more bytes");
        return _at - size;
    }
}
