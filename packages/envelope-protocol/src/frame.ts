import * as z from 'zod/mini';

export function frame<Type extends string, Shape extends z.core.$ZodShape>(
  type: Type,
  shape: Shape,
): z.ZodMiniObject<z.core.util.Writeable<{ type: z.ZodMiniLiteral<Type> } & Shape>> {
  return z.object({ type: z.literal(type), ...shape });
}
