// The nonce without which the content security policy refuses a library's <style>.
export const cspNonce = document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? "";
