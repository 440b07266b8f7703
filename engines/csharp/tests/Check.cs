using System.Diagnostics;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;

namespace Terraind.Tests;

/// <summary>The tests' assertions.</summary>
internal static class Check
{
    public static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

    public static void That(
        [DoesNotReturnIf(false)] bool holds, [CallerArgumentExpression(nameof(holds))] string claim = "")
    {
        if (!holds)
        {
            throw new InvalidOperationException($"not so: {claim}");
        }
    }

    public static void Equal<T>(T actual, T expected, [CallerArgumentExpression(nameof(actual))] string name = "") =>
        That(EqualityComparer<T>.Default.Equals(actual, expected), $"{name} is {expected}; it is {actual}");

    public static void Near(
        double? actual,
        double expected,
        double within = 0.02,
        [CallerArgumentExpression(nameof(actual))] string name = "") =>
        That(Math.Abs((actual ?? double.NaN) - expected) <= within, $"{name} is near {expected}; it is {actual}");

    public static void Near(
        Vec3 actual,
        Vec3 expected,
        double within = 0.02,
        [CallerArgumentExpression(nameof(actual))] string name = "") =>
        That((actual - expected).Length <= within, $"{name} is near {expected}; it is {actual}");

    public static async Task<T> Throws<T>(Func<Task> call)
        where T : Exception
    {
        try
        {
            await call();
        }
        catch (T expected)
        {
            return expected;
        }
        throw new InvalidOperationException($"no {typeof(T).Name} was thrown");
    }

    public static async Task Fails(Task call, ErrorCode code, string words = "")
    {
        TerrainException error = await Throws<TerrainException>(() => call);
        That(
            error.Code == code && error.Message.Contains(words),
            $"{code} with \"{words}\"; it is {error.Code}: {error.Message}");
    }

    public static async Task Eventually(Func<bool> holds, [CallerArgumentExpression(nameof(holds))] string claim = "")
    {
        for (var clock = Stopwatch.StartNew(); !holds(); await Task.Delay(10))
        {
            That(clock.Elapsed < Patience, claim);
        }
    }
}
