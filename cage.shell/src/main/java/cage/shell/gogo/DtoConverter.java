package cage.shell.gogo;

import cage.shell.view.Views;
import org.apache.felix.service.command.Converter;
import org.jspecify.annotations.Nullable;

/** Shows the commands' DTOs in Gogo as the terminal does. Gogo offers it every object, and null passes one on. */
final class DtoConverter implements Converter {
    @Override
    public @Nullable Object convert(Class<?> desiredType, Object in) {
        return null;
    }

    @Override
    public @Nullable CharSequence format(Object target, int level, Converter escape) {
        return (level == INSPECT ? Views.full(target) : Views.brief(target)).orElse(null);
    }
}
